package gabor

import "limbus/pipeline/texture"

// JetLength is the number of values in a jet: the real and imaginary response of each kind of wavelet.
const JetLength = 2 * len(families)

// A JetRing holds the jet at each column of the code, and the share of it that lay on visible iris.
type JetRing struct {
	Parts [JetLength]texture.Response
	Cover texture.Response
}

// Jets returns the responses of every kind of wavelet, before quantization, on so many evenly spaced rings.
func Jets(t *texture.Texture, rings int) []JetRing {
	jets := make([]JetRing, rings)
	for kind, f := range families {
		f.rings = rings
		for n, w := range newBank(f) {
			r := w.apply(t)
			jets[n].Parts[2*kind], jets[n].Parts[2*kind+1], jets[n].Cover = r.re, r.im, r.cover
		}
	}
	return jets
}
