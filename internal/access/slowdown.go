package access

import "time"

const (
	maxWait = time.Minute
	// forgetAfter is how long a quiet door takes to forgive its failures.
	forgetAfter = 10 * time.Minute
)

// Slowdown limits how fast anyone can try eyes, fakes or cards. The wait is
// capped, so that a prankster cannot shut others out for long. Its zero value is ready.
type Slowdown struct {
	failures int
	last     time.Time
	until    time.Time
}

// Fail counts a failure. From the rules' SlowAfter on, each doubles the wait.
func (s *Slowdown) Fail(r *Rules, now time.Time) {
	if now.Sub(s.last) > forgetAfter {
		s.failures = 0
	}
	s.failures, s.last = s.failures+1, now
	if r.SlowAfter > 0 && s.failures >= r.SlowAfter {
		s.until = now.Add(min(r.SlowWait.D()<<min(s.failures-r.SlowAfter, 6), maxWait))
	}
}

// Succeed forgets the failures.
func (s *Slowdown) Succeed() { *s = Slowdown{} }

// Until is when the next attempt may start.
func (s *Slowdown) Until() time.Time { return s.until }
