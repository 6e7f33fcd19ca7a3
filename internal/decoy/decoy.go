// Package decoy fills a gallery with random codes that belong to nobody, to measure it at a size that no data set has.
package decoy

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"limbus/pipeline/match"
	"limbus/pipeline/template"
)

// MaxEyes is the largest gallery that commands offer to fill. It takes about 2 GB.
const MaxEyes = 1_000_000

// prefix cannot start a name that was read from a table.
const prefix = "\x00"

// Is reports whether a gallery's ID is a decoy's.
func Is(id string) bool { return strings.HasPrefix(id, prefix) }

// Fill adds decoys until the gallery holds so many eyes. They have the version and mask of like.
func Fill(g *match.Gallery, eyes int, like *template.Template) error {
	random := rand.NewPCG(1, 1)
	t := template.Template{Version: like.Version, Iris: like.Iris}
	for i := g.Len(); i < eyes; i++ {
		for column := range t.Code {
			t.Code[column] = random.Uint64()
		}
		if err := g.Put(prefix+strconv.Itoa(i), t); err != nil {
			return err
		}
	}
	return nil
}
