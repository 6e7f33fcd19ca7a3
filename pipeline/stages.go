package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"limbus/models"
	"limbus/pipeline/classical"
	"limbus/pipeline/codes"
	"limbus/pipeline/edges"
	"limbus/pipeline/encode"
	"limbus/pipeline/enhance"
	"limbus/pipeline/eye"
	"limbus/pipeline/gabor"
	"limbus/pipeline/localize"
	"limbus/pipeline/segment"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

type segmenter interface {
	Segment(img *image.Gray) ([]eye.Eye, error)
}

type encoder interface {
	Encode(s *unwrap.Strip) (template.Iris, error)
}

// loadSegmenter sets the method's segmenter. Optional stages wrap it, so they cost nothing unless chosen.
func (r *Recognizer) loadSegmenter(o Options) error {
	m := r.method
	find, err := localize.ByName(o.Localizer)
	if err != nil {
		return err
	}
	if m.Localizer != "" {
		find = edges.Localizers[m.Localizer]
	}
	if m.Segmenter == classicalSegmenter {
		r.segmenter = classical.New(find)
	} else {
		finder, _, finderErr := r.open(o, "finder.onnx")
		mapper, _, mapperErr := r.open(o, "segmenter.onnx")
		if err := cmp.Or(finderErr, mapperErr); err != nil {
			return err
		}
		r.segmenter = segment.Segmenter{Finder: finder, Mapper: mapper, Localize: find}
	}
	if m.Lids != "" {
		r.segmenter = withLids{r.segmenter, edges.Lids[m.Lids]}
	}
	if m.Frame != "" {
		r.segmenter = onEnhancedFrame{r.segmenter, enhance.Filters[strings.TrimPrefix(m.Frame, framePrefix)]}
	}
	return nil
}

// loadEncoder sets the method's encoder, and returns the version of its codes and the digest of any deep encoder.
// Any segmenter's strips suit them.
func (r *Recognizer) loadEncoder(o Options) (version, deep string, err error) {
	switch code := r.method.Code; code {
	case cnnCode:
		session, digest, err := r.open(o, "encoder.onnx")
		if err == nil && r.method.Strip == "" {
			deep, err = r.loadDeepEncoder(o, digest)
		}
		if err != nil {
			return "", "", err
		}
		r.encoder, version = encode.Encoder{Model: session}, "cnn-"+digest
	case gaborCode:
		r.encoder, version = gabor.Encoder{}, gabor.Version
	default:
		r.encoder, version = codes.Encoders[code], code+"-"+codes.Revision
	}
	if strip := r.method.Strip; strip != "" {
		r.encoder = onEnhancedStrip{r.encoder, enhance.Filters[strings.TrimPrefix(strip, stripPrefix)]}
		version += "/" + strip
	}
	return version, deep, nil
}

// loadDeepEncoder returns the digest of the one that was trained beside an encoder, or "" if there is none.
func (r *Recognizer) loadDeepEncoder(o Options, encoder string) (digest string, err error) {
	const name = "deep-encoder.onnx"
	embedded, err := models.Read("", "encoder.onnx")
	if err != nil {
		return "", err
	}
	if encoder != models.Digest(embedded) {
		if _, err := os.Stat(filepath.Join(o.Models, name)); errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
	}
	session, digest, err := r.open(o, name)
	r.deep = encode.Encoder{Model: session}
	return digest, err
}

func (r *Recognizer) open(o Options, name string) (session *models.Session, digest string, err error) {
	onnx, err := models.Read(o.Models, name)
	if err != nil {
		return nil, "", err
	}
	if digest = models.Digest(onnx); r.sessions[digest] != nil {
		return r.sessions[digest], digest, nil
	}
	if session, err = models.Open(onnx); err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	r.loaded, r.sessions[digest] = append(r.loaded, session), session
	return session, digest, nil
}

// onEnhancedFrame segments an enhanced copy of the frame. Quality and the strip still come from the frame itself.
type onEnhancedFrame struct {
	segmenter
	filter enhance.Filter
}

func (s onEnhancedFrame) Segment(img *image.Gray) ([]eye.Eye, error) {
	enhanced, err := s.filter(img)
	if err != nil {
		return nil, err
	}
	return s.segmenter.Segment(enhanced)
}

// withLids replaces a segmenter's masks.
type withLids struct {
	segmenter
	lids edges.LidFinder
}

func (s withLids) Segment(img *image.Gray) ([]eye.Eye, error) {
	eyes, err := s.segmenter.Segment(img)
	for i := 0; i < len(eyes) && err == nil; i++ {
		err = s.lids.Mask(img, &eyes[i])
	}
	return eyes, err
}

type onEnhancedStrip struct {
	encoder
	filter enhance.Filter
}

func (e onEnhancedStrip) Encode(s *unwrap.Strip) (template.Iris, error) {
	enhanced, err := e.filter.Strip(s)
	if err != nil {
		return template.Iris{}, err
	}
	return e.encoder.Encode(enhanced)
}

// Enhanced returns a sample's strip as the encoder sees it.
func (r *Recognizer) Enhanced(s *Sample) (*unwrap.Strip, error) {
	if e, ok := r.encoder.(onEnhancedStrip); ok {
		return e.filter.Strip(s.Strip)
	}
	return s.Strip, nil
}
