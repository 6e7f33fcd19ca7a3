package match

import "golang.org/x/sys/cpu"

const (
	portable kernel = iota
	avx2
	avx512
)

var kernelNames = [...]string{portable: "portable", avx2: "AVX2", avx512: "AVX-512"}

// fastest is the best kernel that this CPU runs. It runs all the lower ones too.
var fastest = func() kernel {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ:
		return avx512
	case cpu.X86.HasAVX2:
		return avx2
	}
	return portable
}()

func (k kernel) tally(reference *block, probe *[rotations]block, sums *tallies) {
	switch k {
	case avx512:
		tallyAVX512(reference, probe, sums)
	case avx2:
		tallyAVX2(reference, probe, sums)
	default:
		tallyPortable(reference, probe, sums)
	}
}

//go:noescape
func tallyAVX512(reference *block, probe *[rotations]block, sums *tallies)

//go:noescape
func tallyAVX2(reference *block, probe *[rotations]block, sums *tallies)
