package main

import (
	"log"
	"math"

	"limbus/pipeline/match"
)

// unseenMargin is how many times as common high scores are taken to be, for kinds of pattern that are not drawn here.
const unseenMargin = 100

// hardMargin lets the higher cost cover overlays that are nearly hard, which would otherwise raise the lower to meet it.
const hardMargin = 1.1

// fitOverlays tries some floors, and keeps the one that lets in most bare eyes among a hundred. A low floor makes
// bare eyes pay, and a high one leaves faint patterns to a higher threshold. A tie goes to the lower threshold.
func fitOverlays(bare match.Scorer, conditions []condition, genuine []pair) (best match.Scorer) {
	var strangers []pair
	for _, c := range conditions {
		strangers = append(strangers, c.impostor...)
	}
	most := -1
	for _, floor := range []float64{0.03, 0.08, 0.15, 0.22} {
		s, granted := enclose(bare, floor, strangers), 0
		threshold := s.Threshold(match.Policy{}, 100)
		for _, p := range genuine {
			if p.discounted(s) >= threshold {
				granted++
			}
		}
		log.Printf("floor %.2f: costs %.0f and %.0f and threshold %.1f grant %d of %d bare pairs", floor, s.OverlayCost, s.HardCost, threshold, granted, len(genuine))
		if granted > most || granted == most && s.Tail.Origin <= best.Tail.Origin {
			best, most = s, granted
		}
	}
	return best
}

// enclose sets the least costs that bring every stranger with a plain overlay under the score that one in 100,000
// reaches with none, and then moves the tail until it covers what is left. The scores that a pattern gives are
// bounded by how much of the iris it covers, so they are enclosed and not extrapolated.
func enclose(s match.Scorer, floor float64, strangers []pair) match.Scorer {
	unit := match.Scorer{OverlayCost: 1, OverlayFloor: floor}
	needs := func(p pair) float64 {
		if p.overlay.All < match.PlainOverlay {
			return 0
		}
		return (s.Iris.Standardise(p.iris) - s.Ceiling()) / unit.Discount(p.overlay, p.bits)
	}
	for _, p := range strangers {
		s.HardCost = max(s.HardCost, hardMargin*needs(p))
	}
	for _, p := range strangers {
		if hardness := p.overlay.Hardness(); hardness < 1 {
			s.OverlayCost = max(s.OverlayCost, (needs(p)-hardness*s.HardCost)/(1-hardness))
		}
	}
	s.OverlayFloor = floor
	s.Tail.Origin += s.Tail.Scale * math.Log(unseenMargin)
	for _, p := range strangers {
		s.Tail.Origin = max(s.Tail.Origin, p.discounted(s)+s.Tail.Scale*math.Log(match.DefaultFalseAccept))
	}
	return s
}

func (p pair) discounted(s match.Scorer) float64 {
	return s.Iris.Standardise(p.iris) - s.Discount(p.overlay, p.bits)
}
