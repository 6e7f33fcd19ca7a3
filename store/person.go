package store

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Limits on a person's details.
const (
	MaxNameLength = 128 // characters, of a name, a group or a card number
	MaxGroups     = 64
)

// A Person is everything known about someone except their templates. A zero time means "not set".
type Person struct {
	// ID is 32 hexadecimal digits, random, and the same on every terminal. Someone removed and enrolled again gets a new one.
	ID string `json:"id"`
	// Name is unique in a store, whatever its letter case and spacing.
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// Card is the number of an access card, unique in a store. Leading zeros are dropped.
	Card       string    `json:"card,omitempty"`
	ValidFrom  time.Time `json:"valid_from,omitzero"`
	ValidUntil time.Time `json:"valid_until,omitzero"` // the first moment at which they are no longer admitted
	Suspended  bool      `json:"suspended,omitempty"`
	Consent    time.Time `json:"consent,omitzero"`    // when they agreed to be enrolled
	KeepUntil  time.Time `json:"keep_until,omitzero"` // when their record is to be erased

	// The store sets the rest.
	Enrolled time.Time `json:"enrolled"`
	Updated  time.Time `json:"updated"`
	Revision uint64    `json:"revision"` // rises with each change
	Eyes     int       `json:"eyes"`
	Samples  int       `json:"samples"`
	Version  string    `json:"version,omitempty"` // of the first eye's reference
	// Origin identifies the copy of someone mirrored from a site's list. It is empty for someone enrolled here.
	Origin string `json:"origin,omitempty"`
}

// A Removal is the lasting record that a person was removed. It holds nothing about them but the random ID.
type Removal struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// NameKey is the form in which names are compared.
func NameKey(name string) string { return norm.NFC.String(cases.Fold().String(tidy(name))) }

func tidy(text string) string { return norm.NFC.String(strings.Join(strings.Fields(text), " ")) }

func tidyCard(card string) string {
	card = tidy(card)
	if card != "" && strings.Trim(card, "0123456789") == "" {
		return strings.TrimLeft(card[:len(card)-1], "0") + card[len(card)-1:]
	}
	return card
}

func checkText(what, text string) error {
	hidden := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	switch {
	case text == "":
		return fmt.Errorf("%w %s: it is empty", ErrInvalid, what)
	case utf8.RuneCountInString(text) > MaxNameLength:
		return fmt.Errorf("%w %s: it is longer than %d characters", ErrInvalid, what, MaxNameLength)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, hidden):
		return fmt.Errorf("%w %s %q: it holds a control character, or is not UTF-8", ErrInvalid, what, text)
	}
	return nil
}

// Tidy returns the details as they would be stored, or ErrInvalid with the cause.
func (p Person) Tidy() (Person, error) {
	p = p.clone()
	p.Name, p.Card = tidy(p.Name), tidyCard(p.Card)
	if err := checkText("name", p.Name); err != nil {
		return p, err
	}
	if err := checkText("card number", p.Card); err != nil && p.Card != "" {
		return p, err
	}
	for i, group := range p.Groups {
		p.Groups[i] = tidy(group)
		if err := checkText("group", p.Groups[i]); err != nil {
			return p, err
		}
	}
	slices.Sort(p.Groups)
	if p.Groups = slices.Compact(p.Groups); len(p.Groups) > MaxGroups {
		return p, fmt.Errorf("%w groups: there are more than %d", ErrInvalid, MaxGroups)
	}
	if !p.ValidUntil.IsZero() && !p.ValidUntil.After(p.ValidFrom) {
		return p, fmt.Errorf("%w dates: the validity of %q ends before it starts", ErrInvalid, p.Name)
	}
	return p, nil
}

func (p Person) clone() Person {
	p.Groups = slices.Clone(p.Groups)
	return p
}

func parseID(id string) ([16]byte, error) {
	raw, err := hex.DecodeString(id)
	if err != nil || len(raw) != 16 || id != strings.ToLower(id) {
		return [16]byte{}, fmt.Errorf("%w ID: it must be 32 lower-case hexadecimal digits", ErrInvalid)
	}
	return [16]byte(raw), nil
}

func (s slot) personID() string { return hex.EncodeToString(s.id[:]) }
