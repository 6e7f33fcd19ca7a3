package pipeline

import "errors"

// fallbackVersion names the codes of the first encoder. Every embedded encoder is trained to give the same bits for a
// bare iris, and the golden stores hold it to that.
const fallbackVersion = "cnn-56ce8cbc"

// The first encoder put a pattern into its codes whole, so what little of it is left in a probe counts for more than
// calibration finds. These are the least costs against such codes, and what is added to their threshold.
const fallbackOverlayCost, fallbackHardCost, fallbackMargin = 30, 70, 3

// Fallback returns a recognizer with r's segmenter, the embedded encoder and no other model. It encodes r's samples,
// and is closed with r. Every enrolled eye keeps one of its codes, and is known by that after any change of method or models.
func (r *Recognizer) Fallback() *Recognizer { return r.fallback }

// loadFallback takes the embedded calibration for the usual segmenters. With other stages it takes one from the
// models folder, and without that the fallback matches nobody.
func (r *Recognizer) loadFallback(dir string) error {
	m := r.method
	m.Code, m.Strip = cnnCode, ""
	r.fallback = &Recognizer{method: m, segmenter: r.segmenter, sessions: r.sessions}
	version, deep, err := r.fallback.loadEncoder(Options{})
	if err != nil {
		return err
	}
	r.loaded, r.fallback.made = append(r.loaded, r.fallback), uncalibrated(version, deep, "")
	usual := m == Method{Code: cnnCode, Segmenter: m.Segmenter}
	if usual {
		dir = ""
	}
	err = r.fallback.made.load(dir, m)
	if !usual && (errors.Is(err, ErrUncalibrated) || errors.Is(err, errOtherEncoder)) {
		err = nil
	}
	s := &r.fallback.made.Scorer
	s.Version, s.Tail.Origin = fallbackVersion, s.Tail.Origin+fallbackMargin
	s.OverlayCost, s.HardCost = max(s.OverlayCost, fallbackOverlayCost), max(s.HardCost, fallbackHardCost)
	return err
}
