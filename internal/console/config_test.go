package console

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestConfigErrorsNameTheKey(t *testing.T) {
	for want, edit := range map[string]func(*Config){
		"listen: other machines":  func(c *Config) { c.Listen = ":8480" },
		"listen: other machines ": func(c *Config) { c.Listen = "door.example:8480" },
		"listen: must be":         func(c *Config) { c.Listen = "8480" },
		"listen: must be an":      func(c *Config) { c.Listen = "127.0.0.1:99999" },
		"cert_file: needs":        func(c *Config) { c.CertFile = "a" },
		"key_file: needs":         func(c *Config) { c.KeyFile = "a" },
		"language: must be one":   func(c *Config) { c.Language = "Deutsch" },
		"prompts.hello: is not":   func(c *Config) { c.Prompts = map[string]string{"hello": "x"} },
		"prompts.look: must have": func(c *Config) { c.Prompts = map[string]string{"look": " "} },
	} {
		c := DefaultConfig()
		if edit(&c); !strings.HasPrefix(fmt.Sprint(c.Validate()), want) {
			t.Errorf("%+v: %v; want %q", c, c.Validate(), want)
		}
	}
}

func TestOnlyLoopbackIsServedWithoutTLS(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 1, 10, 127, 255}), 16, 16).Draw(t, "address")
		address, _ := netip.AddrFromSlice(raw[:rapid.SampledFrom([]int{4, 16}).Draw(t, "length")])
		c := DefaultConfig()
		if c.Listen = netip.AddrPortFrom(address, 8480).String(); (c.Validate() == nil) != address.IsLoopback() {
			t.Errorf("%s: %v", c.Listen, c.Validate())
		}
		if c.CertFile, c.KeyFile = "a", "b"; c.Validate() != nil {
			t.Errorf("%s with TLS: %v", c.Listen, c.Validate())
		}
	})
}

func TestEveryLanguageHasEveryPrompt(t *testing.T) {
	for code, prompts := range languages {
		c := Config{Language: code, Prompts: prompts}
		if err := c.Validate(); err != nil || keysOf(prompts) != keysOf(languages["en"]) {
			t.Errorf("%s has %s (%v)", code, keysOf(prompts), err)
		}
	}
}
