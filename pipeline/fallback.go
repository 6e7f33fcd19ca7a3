package pipeline

import "errors"

// Fallback returns a recognizer with r's segmenter, the embedded encoder and no periocular model. It is closed with r.
//
// Every enrolled eye keeps one of its codes, and is known by that after any change of method or models. So its encoder
// must never change: a release that embeds a new one must keep this one too, with its calibrations, and load it here.
func (r *Recognizer) Fallback() *Recognizer { return r.fallback }

// loadFallback takes the embedded calibration for the usual segmenters. With other stages it takes one from the
// models folder, and without that the fallback matches nobody.
func (r *Recognizer) loadFallback(dir string) error {
	m := r.method
	m.Code, m.Strip = cnnCode, ""
	r.fallback = &Recognizer{method: m, segmenter: r.segmenter}
	version, err := r.fallback.loadEncoder(Options{})
	if err != nil {
		return err
	}
	r.loaded, r.fallback.made = append(r.loaded, r.fallback), uncalibrated(version, "")
	if m == (Method{Code: cnnCode, Segmenter: m.Segmenter}) {
		return r.fallback.made.load("", m)
	}
	if err := r.fallback.made.load(dir, m); !errors.Is(err, ErrUncalibrated) && !errors.Is(err, errOtherEncoder) {
		return err
	}
	return nil
}
