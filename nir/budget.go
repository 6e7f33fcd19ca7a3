package nir

import (
	"math"
	"time"
)

// IEC 62471 limits the infrared dose to the cornea in any t seconds to
// shortLimit·t^0.25 J/m² up to longAfter, and to longLimit·t beyond.
const (
	shortLimit = 18000
	longLimit  = 100
	longAfter  = 1000

	// margin is the share of that limit that the lamp may use.
	margin = 0.5
	// sustained is the share of the long-term allowance that refills the budget. The rest is for bursts.
	sustained = 0.8

	forever = time.Duration(math.MaxInt64)
)

// budget is a token bucket of light. In any t seconds it allows at most
// capacity + refill·t, and never more than drain·t.
type budget struct {
	drain, refill float64 // a second
	capacity      float64
	level         float64 // negative after a late cut-off
}

// infraredBudget fits a bucket under the corneal limit, in J/m². The limit is
// concave up to longAfter, so it is enough that the bucket is under it there
// and at the end of its longest run.
//
// It starts empty, so that restarting the daemon gains no light.
func infraredBudget(irradiance float64) budget {
	b := budget{drain: irradiance, refill: margin * sustained * longLimit}
	unbroken := math.Pow(margin*shortLimit/irradiance, 4.0/3) // seconds until a steady lamp meets the limit
	b.capacity = max(0, min(margin*(1-sustained)*longLimit*longAfter, (b.drain-b.refill)*unbroken))
	return b
}

// whiteBudget keeps the white LED from dazzling, in seconds: it is lit half the time at most.
func whiteBudget() budget { return budget{drain: 1, refill: 0.5, capacity: 3, level: 3} }

func (b *budget) pass(d time.Duration, lit bool) {
	rate := b.refill
	if lit {
		rate -= b.drain
	}
	b.level = min(b.capacity, b.level+rate*d.Seconds())
}

// left is how long the light may stay on from now.
func (b budget) left() time.Duration {
	if b.drain <= b.refill {
		return forever
	}
	return time.Duration(min(max(0, b.level)/(b.drain-b.refill), 1e6) * float64(time.Second))
}

func (b budget) longestRun() time.Duration {
	b.level = b.capacity
	return b.left()
}

// duty is the share of the time that the light may be on in the long run.
func (b budget) duty() float64 { return min(1, b.refill/b.drain) }
