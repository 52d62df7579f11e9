package sessions

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/engine/config"
	"sluice/engine/journal"
	"sluice/engine/storage"
)

func (c *command) prune(args []string) error {
	var cutoff time.Time
	c.flags.Func("older-than", "", func(text string) error {
		age, err := parseAge(text)
		cutoff = time.Now().Add(-age)
		return err
	})
	limit := config.Size(math.MaxInt64)
	c.flags.Var(&limit, "max-size", "")
	dryRun := c.flags.Bool("dry-run", false, "")
	if err := c.flags.Only(args); err != nil {
		return err
	}
	if cutoff.IsZero() && limit == math.MaxInt64 {
		return c.flags.Misuse("nothing was removed: prune needs --older-than, such as 30d, or --max-size, such as 500MB")
	}
	sessions, _, err := c.store.List("", "", 0)
	if err != nil {
		return err
	}
	sizes := storage.Measure(c.store).Sessions
	var total, freed config.Size
	for _, info := range sessions {
		total += config.Size(sizes[info.ID])
	}
	verb, remove := "Deleted", c.store.Delete
	if *dryRun {
		verb, remove = "Would delete", c.checkClosed
	}
	var failures []error
	count := 0
	for _, info := range slices.Backward(sessions) {
		if total-freed <= limit && !info.Updated.Before(cutoff) {
			break
		}
		switch size, err := config.Size(sizes[info.ID]), remove(info.ID); {
		case errors.Is(err, journal.ErrLocked):
			fmt.Fprintf(c.out, "Kept %s, which is open  %s\n", info.ID, titleOf(info))
		case err != nil:
			failures = append(failures, err)
		default:
			count, freed = count+1, freed+size
			fmt.Fprintf(c.out, "%s %s  %s  %s  %s\n", verb, info.ID, info.Updated.Format(minutes), size, titleOf(info))
		}
	}
	fmt.Fprintf(c.out, "%s %d of %d sessions, %s of %s.\n", verb, count, len(sessions), freed, total)
	return errors.Join(append(failures, c.pruneCaches(verb, cutoff, limit-(total-freed), *dryRun))...)
}

// pruneCaches leaves language servers only the room that the sessions have left.
func (c *command) pruneCaches(verb string, cutoff time.Time, room config.Size, dryRun bool) (err error) {
	spare, size := storage.SpareCaches(c.store, cutoff, int64(room))
	for _, dir := range spare {
		if !dryRun {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	if len(spare) > 0 && err == nil {
		fmt.Fprintf(c.out, "%s %s of language servers' caches.\n", verb, config.Size(size))
	}
	return err
}

func (c *command) checkClosed(id string) error {
	if c.store.Locked(id) {
		return journal.ErrLocked
	}
	return nil
}

// parseAge takes no "m", which one person means as months and another as minutes.
func parseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"h": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day, "y": 365 * day, "year": 365 * day}
	text = strings.ToLower(strings.TrimSpace(text))
	name := strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(strings.TrimSuffix(text, name), 64)
	unit := units[strings.TrimSuffix(strings.TrimSpace(name), "s")]
	if err != nil || unit == 0 || amount*float64(unit) >= math.MaxInt64 {
		return 0, errors.New("must be in hours, days, weeks or years, such as 12h, 30d, 8w or 1y")
	}
	return time.Duration(amount * float64(unit)), nil
}
