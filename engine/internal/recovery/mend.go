package recovery

import (
	"context"
	"net/http"
	"slices"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

const (
	// maxOverflows is how often one step makes room in answer to a provider's overflow.
	maxOverflows = 3
	// minSuspect is the size in tokens from which an unexplained refusal may be an overflow.
	minSuspect = 8000
)

// A mender finds the least that must change about one step's request, each time that it is refused.
// What it tries holds for later steps only once a request has passed with it.
type mender struct {
	*Recovery
	model     models.Model // with the changes that are being tried
	overflows int
}

// use takes the model for the next attempt.
func (m *mender) use(model models.Model) {
	changes := m.model.Endpoint.Changes
	if m.model.Dialect == nil || m.model.Author() != model.Author() {
		changes = m.Ledger.Facts().Changes[model.Author()]
	}
	if !model.TakesImages() && !changes.Has(llm.NoImages) && ledger.Read(m.Ledger, (*history.History).HasImages) {
		changes = changes.With(llm.NoImages)
		m.Scope.Warn("The model takes no images", model.Endpoint.Model+" gets a note in the place of each. Pick another model to have them seen.")
	}
	m.model, m.model.Endpoint.Changes = model, changes
}

// mend goes from the remedy that loses least to the one that loses most.
func (m *mender) mend(ctx context.Context, cause *llm.Error, failed *event.AttemptFailed) remedy {
	overflow := cause.Code == llm.Overflow
	if overflow && cause.Status == http.StatusRequestEntityTooLarge && m.withholdImages(failed) {
		return atOnce // the limit is on bytes, and says nothing of the window
	}
	if overflow {
		m.measure(ctx, cause, failed)
	}
	// An overflow is the output limit's fault only if the conversation leaves room.
	if (!overflow || m.Ledger.Tokens() < threshold(failed.Window)) && adapt(&m.model, m.model.Request(m.Ledger), cause, failed) {
		return atOnce
	}
	switch {
	case cause.Code == llm.Rejected && m.withholdImages(failed):
		return atOnce
	case overflow && m.overflows < maxOverflows, m.overflows == 0 && m.mayBeAnOverflow(cause):
		m.overflows++
		return func() error { return m.compactAfterOverflow(ctx, m.model, cause) }
	}
	return nil
}

// adapt changes how the model is asked, if the refusal points to a field or a form that the request can do without.
func adapt(model *models.Model, request llm.Request, cause *llm.Error, failed *event.AttemptFailed) bool {
	change := dialects.Adapt(model.Dialect, model.Endpoint, request, cause)
	if change != "" {
		model.Endpoint.Changes = model.Endpoint.Changes.With(change)
		failed.Message += " Trying again " + change.Describe() + "."
	}
	return change != ""
}

// withholdImages tries the request without the older images, and then without any.
// Left in the history, an image that is refused would be refused at every later prompt.
func (m *mender) withholdImages(failed *event.AttemptFailed) bool {
	images := ledger.Read(m.Ledger, (*history.History).Images)
	older := slices.IndexFunc(images, func(image history.Image) bool { return image.Latest })
	switch {
	case older > 0:
		failed.KeepImages, failed.Message = len(images)-older, failed.Message+" Trying again without the older images."
	case older == 0:
		failed.Message += " Trying again without the images."
	}
	failed.DropImages = older >= 0
	return failed.DropImages
}

// measure records the sizes that an overflow has shown.
func (m *mender) measure(ctx context.Context, overflow *llm.Error, failed *event.AttemptFailed) {
	m.model.AwaitListing(ctx)
	failed.Window, failed.Tokens, failed.Given = overflow.Window, overflow.Tokens, m.model.GivenWindow()
	if failed.Window == 0 { // all that is known is that this much was too much
		failed.Window = min(m.window(m.model), m.Ledger.Tokens())
	}
}

// mayBeAnOverflow reports whether a server that has taken this conversation may now
// find it too long, in words that are not known. That teaches no window, as it is only a guess.
func (m *mender) mayBeAnOverflow(cause *llm.Error) bool {
	_, answered := m.Ledger.Facts().Changes[m.model.Author()]
	return cause.Unexplained && answered && m.Ledger.Tokens() >= minSuspect
}
