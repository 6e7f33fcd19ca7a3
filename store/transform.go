package store

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"

	"limbus/pipeline/template"
)

// A transform makes templates revocable. It shuffles the 64 bits of every angle in one secret way and flips a secret
// half of the code's, and does the same to the periocular values and their signs. Distances at every rotation, and
// cosines, are unchanged between templates under one key, and are at chance between two keys.
type transform struct {
	key           key
	forward, back bitShuffle
	flip          uint64
	shuffles      sync.Map // length -> []move
}

// A bitShuffle holds, for each byte of a word and each value of that byte, where its bits go.
type bitShuffle [8][256]uint64

func (s *bitShuffle) route(from, to int) {
	for value := range 256 {
		s[from/8][value] |= uint64(value>>(from%8)&1) << to
	}
}

func (s *bitShuffle) apply(w uint64) uint64 {
	return s[0][byte(w)] | s[1][byte(w>>8)] | s[2][byte(w>>16)] | s[3][byte(w>>24)] |
		s[4][byte(w>>32)] | s[5][byte(w>>40)] | s[6][byte(w>>48)] | s[7][byte(w>>56)]
}

type move struct {
	to   int
	sign int8
}

func newTransform(master key) *transform {
	t := &transform{key: master.derive("template transform")}
	for from, m := range drawMoves(t.key.derive("iris"), 64) {
		t.forward.route(from, m.to)
		t.back.route(m.to, from)
		if m.sign < 0 {
			t.flip |= 1 << m.to
		}
	}
	return t
}

// drawMoves makes a signed permutation. It uses only ChaCha8's raw output, which is specified, so it never changes.
func drawMoves(k key, n int) []move {
	random, moves, rank := rand.NewChaCha8(k), make([]move, n), make([]uint64, n)
	for i := range moves {
		rank[i] = random.Uint64()
		moves[i] = move{i, 1 - 2*int8(random.Uint64()&1)}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(rank[a.to], rank[b.to]) })
	return moves
}

func (t *transform) moves(n int) []move {
	moves, ok := t.shuffles.Load(n)
	if !ok {
		moves, _ = t.shuffles.LoadOrStore(n, drawMoves(t.key.derive("periocular"), n))
	}
	return moves.([]move) //nolint:forcetypeassert // nothing else is stored
}

func (t *transform) apply(in template.Template) template.Template {
	out := template.Template{Version: in.Version, Periocular: slices.Clone(in.Periocular)}
	for i := range in.Code {
		out.Code[i], out.Mask[i] = t.forward.apply(in.Code[i])^t.flip, t.forward.apply(in.Mask[i])
	}
	for from, m := range t.moves(len(in.Periocular)) {
		out.Periocular[m.to] = m.sign * in.Periocular[from]
	}
	return out
}

func (t *transform) undo(in template.Template) template.Template {
	out := template.Template{Version: in.Version, Periocular: slices.Clone(in.Periocular)}
	for i := range in.Code {
		out.Code[i], out.Mask[i] = t.back.apply(in.Code[i]^t.flip), t.back.apply(in.Mask[i])
	}
	for from, m := range t.moves(len(in.Periocular)) {
		out.Periocular[from] = m.sign * in.Periocular[m.to]
	}
	return out
}
