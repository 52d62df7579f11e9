package recovery

import (
	"context"
	"net/http"
	"slices"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/adapt"
	"sluice/engine/internal/adapt/changes"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/llm"
)

const (
	// maxOverflows is how often one step makes room in answer to a provider's overflow.
	maxOverflows = 3
	// minSuspect is the size in tokens from which an unexplained refusal may be an overflow.
	minSuspect = 8000
)

// An adapter finds the least that must change about one step's request, each time that it is refused.
// What it tries holds for later steps only once a request has passed with it.
type adapter struct {
	*Recovery
	model     models.Model // with the changes that are being tried
	overflows int
	hadImages int // how many the request held before any was withheld
}

// use takes the model for the next attempt.
func (a *adapter) use(model models.Model) {
	tried := a.model.Endpoint.Changes
	if a.model.Dialect == nil || a.model.Author() != model.Author() {
		tried = a.Ledger.Facts().Changes[model.Author()]
	}
	if !model.TakesImages() && !changes.NoImages.In(tried) && len(a.images()) > 0 {
		tried = changes.Add(tried, changes.NoImages)
		a.Scope.Warn("The model takes no images", model.Endpoint.Model+" gets a note in the place of each. Pick another model to have them seen.")
	}
	a.model, a.model.Endpoint.Changes = model, tried
}

// remedyFor goes from the remedy that loses least to the one that loses most.
func (a *adapter) remedyFor(ctx context.Context, cause *llm.Error, failed *event.AttemptFailed) remedy {
	overflow := cause.Code == llm.Overflow
	if overflow && cause.Status == http.StatusRequestEntityTooLarge && cause.Window == 0 && a.withholdImages(failed) {
		return atOnce // the limit is on bytes, and says nothing of the window
	}
	if overflow {
		a.measure(ctx, cause, failed)
	}
	if a.mayBeAField(cause, failed.Window) && changeRequest(&a.model, a.model.Request(a.Ledger), cause, failed) {
		failed.Tokens = 0 // the count may include the output limit, and would bring on a compaction
		return atOnce
	}
	switch {
	case cause.Code == llm.Rejected && a.withholdImages(failed):
		return atOnce
	case overflow && a.overflows < maxOverflows, a.overflows == 0 && a.mayBeAnOverflow(cause):
		a.overflows++
		a.restoreImages(failed)
		return func() error { return a.compactAfterOverflow(ctx, a.model, cause) }
	}
	return nil
}

// changeRequest changes how the model is asked, if the refusal points to a field or a form that the request can do without.
func changeRequest(model *models.Model, request llm.Request, cause *llm.Error, failed *event.AttemptFailed) bool {
	change := adapt.Next(model.Dialect, model.Endpoint, request, cause)
	if change != "" {
		model.Endpoint.Changes = changes.Add(model.Endpoint.Changes, change)
		failed.Message += " Trying again " + change.Describe() + "."
	}
	return change != ""
}

func (r *Recovery) images() []history.Image { return ledger.Read(r.Ledger, (*history.History).Images) }

// withholdImages tries the request without the older images, and then without any.
// Left in the history, an image that is refused would be refused at every later prompt.
func (a *adapter) withholdImages(failed *event.AttemptFailed) bool {
	images := a.images()
	older := slices.IndexFunc(images, func(image history.Image) bool { return image.Latest })
	switch {
	case older > 0:
		failed.KeepImages, failed.Message = len(images)-older, failed.Message+" Trying again without the older images."
	case older == 0:
		failed.Message += " Trying again without the images."
	}
	failed.DropImages, a.hadImages = older >= 0, max(a.hadImages, len(images))
	return failed.DropImages
}

// restoreImages puts back those that were withheld, since that did not help.
func (a *adapter) restoreImages(failed *event.AttemptFailed) {
	failed.DropImages, failed.KeepImages, a.hadImages = a.hadImages > 0, a.hadImages, 0
}

// measure records the sizes that an overflow has shown.
func (a *adapter) measure(ctx context.Context, overflow *llm.Error, failed *event.AttemptFailed) {
	a.model.AwaitListing(ctx)
	failed.Window, failed.Tokens, failed.Given = overflow.Window, overflow.Tokens, a.model.GivenWindow()
	if failed.Window == 0 { // all that is known is that this much was too much
		failed.Window = min(a.window(a.model), a.Ledger.Tokens())
	}
}

// mayBeAField reports whether a change to the request's fields is worth trying.
func (a *adapter) mayBeAField(cause *llm.Error, window int) bool {
	if cause.Code == llm.Overflow { // which is the output limit's fault only if the conversation leaves room
		return a.Ledger.Tokens() < threshold(window)
	}
	return !cause.Unexplained || !a.answered()
}

// answered reports whether the server has taken a request like this one.
func (a *adapter) answered() bool {
	_, ok := a.Ledger.Facts().Changes[a.model.Author()]
	return ok
}

// mayBeAnOverflow reports whether a server that has taken this conversation may now
// find it too long, in words that are not known. That teaches no window, as it is only a guess.
func (a *adapter) mayBeAnOverflow(cause *llm.Error) bool {
	return cause.Unexplained && a.answered() && a.Ledger.Tokens() >= minSuspect
}
