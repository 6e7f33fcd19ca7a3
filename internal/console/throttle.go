package console

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each address has a few quick guesses and then one now and then. The limit for all together bounds both guessing from
// many addresses and the CPU that password hashes take from the door.
const (
	guesses, guessEvery       = 5, 15 * time.Second
	allGuesses, allGuessEvery = 30, time.Second
)

// A throttle runs checks of credentials one at a time, and limits those that fail.
type throttle struct {
	mu        sync.Mutex
	all       *rate.Limiter
	byAddress map[netip.Addr]*rate.Limiter
}

func newThrottle() throttle {
	return throttle{all: rate.NewLimiter(rate.Every(allGuessEvery), allGuesses), byAddress: map[netip.Addr]*rate.Limiter{}}
}

// try runs check unless the address must wait.
func (t *throttle) try(from netip.Addr, check func() (right bool)) (tried bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.byAddress[from]
	if own == nil {
		own = rate.NewLimiter(rate.Every(guessEvery), guesses)
	}
	if own.Tokens() < 1 || !t.all.Allow() {
		return false
	}
	if !check() {
		maps.DeleteFunc(t.byAddress, func(_ netip.Addr, l *rate.Limiter) bool { return l.Tokens() >= guesses })
		own.Allow()
		t.byAddress[from] = own
	}
	return true
}
