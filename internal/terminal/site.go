package terminal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"limbus/internal/people"
	"limbus/pipeline/quality"
)

const (
	// heavyOverlay is the share of an iris's texture at which an overlay may be why it did not match.
	heavyOverlay = 0.3
	// So many such denials in a row raise the pattern alarm, and so many attempts in a row with a bare iris clear it.
	overlaidRun, bareRun = 3, 20
)

const siteAdvice = "shade the terminal from windows and lamps that face the person, and clean the camera's glass"

// site is what the latest attempts say of the terminal's surroundings.
type site struct{ overlaid, bare int }

// watchSite tells the installer when the site, and not the people, is why they are denied or look alike.
func (t *Terminal) watchSite(a *attempt) {
	overlaid := a.reason == Reason(quality.Reflection) ||
		slices.ContainsFunc(a.tried, func(p people.Probe) bool { return p.Template.Overlay.All > heavyOverlay })
	switch s := &t.site; {
	case a.shared != 0:
		hours := strings.ReplaceAll(strings.Trim(fmt.Sprint(a.shared.Hours()), "[]"), " ", ", ")
		t.parts.Alarms.Set(AlarmPattern, fmt.Errorf("different people's irises show one pattern, at %s o'clock in the picture: %s, "+
			"then enrol again anyone who was enrolled meanwhile", hours, siteAdvice))
		*s = site{overlaid: overlaidRun}
	case overlaid && a.match.Match:
		s.bare = 0
	case overlaid:
		if s.bare, s.overlaid = 0, s.overlaid+1; s.overlaid == overlaidRun {
			t.parts.Alarms.Set(AlarmPattern, errors.New("reflections or dirt cover the irises of people who are denied: "+siteAdvice))
		}
	case a.tries > 0:
		if s.overlaid, s.bare = 0, s.bare+1; s.bare == bareRun {
			t.parts.Alarms.Set(AlarmPattern, nil)
		}
	}
}
