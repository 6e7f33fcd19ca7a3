package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the most that a configuration may hold.
const MaxBytes = 256 << 10

// JoinFile is the file from "limbus fleet add". If it lies beside a configuration, it is read over it.
const JoinFile = "join.toml"

// Load reads a file over the defaults, and validates the result. Relative paths
// in it start at its folder. Errors name the file and the line.
func Load(path string) (Config, error) {
	doc, err := readDocument(path)
	if err != nil {
		return Config{}, err
	}
	join, err := readDocument(filepath.Join(filepath.Dir(path), JoinFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, err
	}
	c := Default()
	if err := cmp.Or(doc.decode(&c), join.decode(&c)); err != nil {
		return Config{}, err
	}
	c.resolve(filepath.Dir(path))
	var errs []error
	for _, err := range flatten(c.Validate()) {
		at := doc
		if slices.ContainsFunc(join.keys(), func(k key) bool { return strings.HasPrefix(err.Error(), k.path+": ") }) {
			at = join
		}
		errs = append(errs, at.locate(err))
	}
	if err := errors.Join(errs...); err != nil {
		return Config{}, err
	}
	return c, nil
}

// ReadText reads a file of settings as Load does, without decoding it.
func ReadText(path string) (string, error) {
	doc, err := readDocument(path)
	return string(doc.text), err
}

func readDocument(path string) (document, error) {
	f, err := os.Open(path)
	if err != nil {
		return document{}, err
	}
	defer f.Close() //nolint:errcheck // read only
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	return document{path, text}, err
}

// document is TOML text, and the name that its errors go by.
type document struct {
	name string
	text []byte
}

func (d document) decode(c *Config) error {
	if len(d.text) > MaxBytes {
		return fmt.Errorf("%s: larger than %d KB", d.name, MaxBytes>>10)
	}
	err := toml.NewDecoder(bytes.NewReader(d.text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var errs []error
		for _, e := range unknown.Errors[:min(len(unknown.Errors), 20)] {
			line, _ := e.Position()
			errs = append(errs, d.errorAt(line, unknownKey(e.Key())))
		}
		return errors.Join(errs...)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return d.errorAt(line, d.explain(bad, line))
	}
	if err != nil {
		return d.errorAt(0, err)
	}
	return nil
}

func (d document) errorAt(line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	return fmt.Errorf("%s:%d: %w", d.name, line, err)
}

// explain words a decoding error for someone who knows the file and not Go.
func (d document) explain(err error, line int) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	for _, k := range d.keys() {
		if k.line != line {
			continue
		}
		if field, ok := fieldAt(strings.Split(k.path, ".")); ok && strings.HasPrefix(message, "cannot ") {
			message = "must be " + describe(field)
		}
		return fmt.Errorf("%s: %s", k.path, message)
	}
	return errors.New(message)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int, reflect.Uint64:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return "a list, in [brackets]"
	case reflect.Struct, reflect.Map:
		return "a section"
	default:
		return "text, in quotes"
	}
}

// locate adds its line to each of Validate's errors.
func (d document) locate(err error) error {
	var errs []error
	for _, e := range flatten(err) {
		path, _, _ := strings.Cut(e.Error(), ": ")
		line := 0
		for _, k := range d.keys() {
			if line == 0 && strings.HasPrefix(k.path+".", strings.ToLower(path)+".") {
				line = k.line
			}
		}
		errs = append(errs, d.errorAt(line, e))
	}
	return errors.Join(errs...)
}

func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var errs []error
	for _, e := range joined.Unwrap() {
		errs = append(errs, flatten(e)...)
	}
	return errs
}

type key struct {
	path string // dotted, in lower case
	line int
}

// keys lists the document's sections and keys, up to its first syntax error.
func (d document) keys() (keys []key) {
	var parser unstable.Parser
	parser.Reset(d.text)
	section, line, counted := "", 1, uint32(0)
	for parser.NextExpression() {
		var parts []string
		for it := parser.Expression().Key(); it.Next(); {
			parts = append(parts, strings.ToLower(string(it.Node().Data)))
			offset := max(counted, it.Node().Raw.Offset)
			line, counted = line+bytes.Count(d.text[counted:offset], []byte("\n")), offset
		}
		path := strings.Join(parts, ".")
		if parser.Expression().Kind == unstable.KeyValue {
			path = section + path
		} else {
			section = path + "."
		}
		keys = append(keys, key{path, line})
	}
	return keys
}
