// Package catalog opens any method or comparator by name, for measuring them side by side.
package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"limbus/pipeline"
	"limbus/pipeline/compare"
)

// A Listing is a comparator's name, what it is in a few words, and how to make it.
type Listing struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Argument says what may follow a colon, if anything.
	Argument string `json:"argument,omitempty"`

	make compare.Maker
}

// Comparators lists the comparators. Their names differ from those of pipeline.Stages.
func Comparators() []Listing {
	return slices.Concat(irisComparators, periocularComparators, protectedComparators)
}

// An Entry is a comparator, and the recognizer that finds eyes for it.
type Entry struct {
	Name       string
	Recognizer *pipeline.Recognizer
	compare.Any
}

// Open takes a method's name, of which one part may be a comparator: "gabor+canny", "svm+log-gabor" or
// "deep-pca:vgg16.onnx". With no comparator, iris codes are compared as a terminal does. Options.Method is not used.
func Open(name string, o pipeline.Options) (*Entry, error) {
	e, err := open(strings.TrimSpace(name), o)
	if err != nil {
		return nil, fmt.Errorf("%.80q: %w", name, err)
	}
	return e, nil
}

func open(name string, o pipeline.Options) (*Entry, error) {
	if name == "" {
		return nil, errors.New("a name is empty")
	}
	chosen, setting := Listing{make: compare.Iris}, compare.Setting{Models: o.Models}
	var stages []string
	for part := range strings.SplitSeq(name, "+") {
		head, argument, _ := strings.Cut(strings.TrimSpace(part), ":")
		switch l, found := Find(head); {
		case !found:
			stages = append(stages, part)
		case chosen.Name != "":
			return nil, fmt.Errorf("%s and %s are two comparators; separate them by a comma", chosen.Name, l.Name)
		case argument != "" && l.Argument == "":
			return nil, fmt.Errorf("%s takes nothing after a colon", l.Name)
		default:
			chosen, setting.Argument = l, argument
		}
	}
	o.Method = strings.Join(stages, "+")
	var err error
	if setting.Recognizer, err = pipeline.Uncalibrated(o); err != nil {
		return nil, err
	}
	comparator, err := chosen.make(setting)
	if err != nil {
		return nil, errors.Join(err, setting.Recognizer.Close())
	}
	return &Entry{Name: name, Recognizer: setting.Recognizer, Any: comparator}, nil
}

// Find returns the comparator of that name, in any case.
func Find(name string) (Listing, bool) {
	for _, l := range Comparators() {
		if strings.EqualFold(l.Name, name) {
			return l, true
		}
	}
	return Listing{}, false
}

// Close frees the models.
func (e *Entry) Close() (err error) {
	if e.Any.Close != nil {
		err = e.Any.Close()
	}
	return errors.Join(err, e.Recognizer.Close())
}

// With opens the names, calls use, and closes them.
func With(names []string, o pipeline.Options, use func([]*Entry) error) (err error) {
	var entries []*Entry
	defer func() {
		for _, e := range entries {
			err = errors.Join(err, e.Close())
		}
	}()
	for _, name := range names {
		e, err := Open(name, o)
		if err != nil {
			return err
		}
		entries = append(entries, e)
	}
	return use(entries)
}
