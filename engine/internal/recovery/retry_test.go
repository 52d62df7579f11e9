package recovery

import (
	"strings"
	"testing"
	"time"

	"sluice/engine/config"
	"sluice/engine/llm"
)

func TestBackoff(t *testing.T) {
	policy := config.Retry{Attempts: 100, Delay: time.Second, MaxDelay: 8 * time.Second, MaxWait: time.Minute}
	busy := &llm.Error{Message: "busy"}
	for n, most := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 4: 8 * time.Second, 99: 8 * time.Second} {
		seen := map[time.Duration]bool{}
		for range 20 {
			delay, err := backoff(policy, busy, n)
			if seen[delay] = true; err != nil || delay > most || delay < most*3/4 {
				t.Errorf("failure %d: waits %v (%v), want just under %v", n, delay, err, most)
			}
		}
		if len(seen) == 1 {
			t.Errorf("failure %d: no jitter", n)
		}
	}
	if delay, err := backoff(policy, &llm.Error{RetryAfter: time.Minute}, 1); delay != time.Minute || err != nil {
		t.Errorf("Retry-After gave %v, %v", delay, err)
	}
	if _, err := backoff(policy, &llm.Error{RetryAfter: time.Hour}, 1); err == nil || !strings.Contains(err.Error(), "1h0m0s") {
		t.Errorf("a wait of an hour gave %v", err)
	}
	if _, err := backoff(policy, busy, 100); err == nil || err.Error() != "busy (tried 100 times)\nSend a message later to go on, or choose another model." {
		t.Errorf("the last attempt gave %v", err)
	}
}
