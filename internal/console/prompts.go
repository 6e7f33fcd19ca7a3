package console

import (
	"cmp"
	_ "embed"

	"github.com/pelletier/go-toml/v2"
)

//go:embed prompts.toml
var promptFile []byte

// languages holds the kiosk's prompts, by language and then by key.
var languages = func() (all map[string]map[string]string) {
	if err := toml.Unmarshal(promptFile, &all); err != nil {
		panic(err)
	}
	return all
}()

func (c Config) prompt(key string) string {
	return cmp.Or(c.Prompts[key], languages[c.language()][key])
}
