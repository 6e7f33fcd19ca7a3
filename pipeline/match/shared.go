package match

import (
	"math"
	"math/bits"
	"slices"

	"limbus/pipeline/template"
)

const (
	// byChance is the false-match rate, over a whole gallery, beyond which being like a second person is no accident.
	byChance = 0.01
	// crowded is how many such people tell of the site, whatever the decision.
	crowded = 3
)

// Sectors has a bit for each sixteenth of the iris, clockwise on the screen from +x.
type Sectors uint16

// Hours returns the hours of the clock at which the sectors lie in the picture, in order.
func (s Sectors) Hours() (hours []int) {
	for hour := 1; hour <= 12; hour++ {
		if s>>((hour+9)%12*sectors/12)&1 != 0 {
			hours = append(hours, hour)
		}
	}
	return hours
}

// distrust lowers the candidates' scores to what they earn outside the region where the probe also agrees with other
// people: that is evidence of the site, and not of a person. It returns the region if that is worth an alarm.
func (g *Gallery) distrust(probe *template.Template, candidates, crowd []Candidate, threshold float64) Sectors {
	if len(candidates) == 0 {
		return 0
	}
	best, level := candidates[0], g.scorer.Tail.score(math.Log(float64(len(g.entries))/byChance))
	var rivals []Candidate
	for _, c := range crowd {
		known := slices.ContainsFunc(rivals, func(r Candidate) bool { return r.ID == c.ID })
		if c.ID != best.ID && !known && c.Score.Iris+c.Score.Discount >= level {
			rivals = append(rivals, c)
		}
	}
	if len(rivals) == 0 {
		return 0
	}
	region := g.agreed(probe, rivals)
	// Two people at the threshold are denied in any case. With no overlay in sight, they are one eye under two names.
	if slices.ContainsFunc(candidates, func(c Candidate) bool { return c.ID != best.ID && c.Score.Fused >= threshold }) {
		if len(rivals)+1 < crowded && probe.Overlay.All < PlainOverlay {
			return 0
		}
		return region
	}
	rest := *probe
	for column := range rest.Mask {
		if region>>(column/sectorColumns)&1 != 0 {
			rest.Mask[column] = 0
		}
	}
	for i, c := range candidates {
		if outside := g.candidate(c.slot, &rest); outside.Score.Fused < c.Score.Fused {
			candidates[i] = outside
		}
	}
	if len(rivals)+1 >= crowded || best.Score.Fused >= threshold && candidates[0].Score.Fused < threshold {
		return region
	}
	return 0
}

// agreed returns the fewest sectors of the probe that hold most of what it has in common with some people.
func (g *Gallery) agreed(probe *template.Template, people []Candidate) (region Sectors) {
	const most = 0.85
	var surplus [sectors]int // of agreeing over differing bits
	var total int
	for _, c := range people {
		reference := g.reference(c.slot).Turned(-c.Score.Rotation)
		for column, mask := range &reference.Mask {
			mask &= probe.Mask[column]
			gain := bits.OnesCount64(mask) - 2*bits.OnesCount64((reference.Code[column]^probe.Code[column])&mask)
			surplus[column/sectorColumns] += gain
			total += gain
		}
	}
	for left := int(most * float64(total)); left > 0; {
		top := slices.Index(surplus[:], slices.Max(surplus[:]))
		region, left, surplus[top] = region|1<<top, left-surplus[top], 0
	}
	return region
}
