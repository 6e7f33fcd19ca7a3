package api

import (
	"io"
	"net/http"
)

// failureTrailer carries an error that came up after the status was sent.
const failureTrailer = "Limbus-Error"

// A Stream is an answer too long to hold in memory.
type Stream struct {
	ContentType string
	Write       func(io.Writer) error
}

func (s Stream) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", s.ContentType)
	w.Header().Set("Trailer", failureTrailer)
	if err := s.Write(w); err != nil {
		w.Header().Set(failureTrailer, err.Error())
	}
}
