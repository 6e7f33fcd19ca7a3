package match

import (
	"math"
	"math/bits"
	"slices"

	"limbus/pipeline/template"
)

// Group sorts samples by the eye they show, and returns the indices of each eye's.
// A sample joins a group when its iris alone matches a member's at the default risk.
func (s Scorer) Group(samples []template.Template) (groups [][]int) {
	threshold := s.Threshold(Policy{}, len(samples))
	placed := make([]bool, len(samples))
	for first := range samples {
		if placed[first] {
			continue
		}
		group := []int{first}
		for next := 0; next < len(group); next++ {
			member := &samples[group[next]]
			for i := first + 1; i < len(samples); i++ {
				if !placed[i] && samples[i].Version == member.Version && s.compareIrises(member, &samples[i]).Iris >= threshold {
					placed[i], group = true, append(group, i)
				}
			}
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	return groups
}

// Merge joins samples of one eye and one version into a template that matches better than
// any of them. Each bit goes to the majority of the samples that see it; a tie masks it.
func Merge(samples []template.Template) template.Template {
	if len(samples) == 0 {
		return template.Template{}
	}
	left := make([]*template.Iris, len(samples))
	merged := template.Template{Version: samples[0].Version, Periocular: mergePeriocular(samples)}
	for i := range samples {
		left[i], merged.Overlay = &samples[i].Iris, merged.Overlay.Max(samples[i].Overlay)
	}
	merged.Iris = *slices.MaxFunc(left, func(a, b *template.Iris) int { return a.Bits() - b.Bits() })
	var ones, zeros [template.Columns]counter
	for len(left) > 0 {
		next, rotation := closest(&merged.Iris, left)
		aligned := left[next].Turned(rotation)
		left = slices.Delete(left, next, next+1)
		for column, mask := range &aligned.Mask {
			ones[column].add(aligned.Code[column] & mask)
			zeros[column].add(^aligned.Code[column] & mask)
			merged.Code[column], merged.Mask[column] = ones[column].compare(&zeros[column], bits.Len(uint(len(samples))))
		}
	}
	return merged
}

// closest returns which code is most like the merger so far, and its rotation. Taking them in
// that order aligns even two that have nothing in common, through a third.
func closest(merged *template.Iris, codes []*template.Iris) (index, rotation int) {
	best := float32(-math.MaxFloat32)
	for i, code := range codes {
		if score, turn := rigid(merged, code); score > best {
			best, index, rotation = score, i, turn
		}
	}
	return index, rotation
}

// counter counts in 64 lanes at once: word k holds bit k of every lane's count.
type counter [16]uint64

func (c *counter) add(carry uint64) {
	for k := 0; carry != 0 && k < len(c); k++ {
		c[k], carry = c[k]^carry, c[k]&carry
	}
}

// compare returns the lanes where c is greater than other, and those where they differ.
func (c *counter) compare(other *counter, width int) (greater, differ uint64) {
	for k := min(width, len(c)) - 1; k >= 0; k-- {
		greater |= c[k] &^ other[k] &^ differ
		differ |= c[k] ^ other[k]
	}
	return greater, differ
}
