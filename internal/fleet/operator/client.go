package operator

import (
	"cmp"
	"context"
	"fmt"

	"limbus/internal/fleet"
	"limbus/telemetry"
)

// AddClient makes a login to the broker for something that only watches, such as Home Assistant. It is kept only if
// handOver succeeds.
func (s *Site) AddClient(ctx context.Context, name string, handOver func(telemetry.Config) error) error {
	shared, err := s.MQTT()
	if err := cmp.Or(err, checkName("client", name)); err != nil {
		return err
	}
	return s.edit(ctx, func(st *state) error {
		if _, taken := st.Clients[name]; taken {
			return fmt.Errorf("there is a client %s already", name)
		}
		mqtt, login, err := s.credentials(st, shared, name)
		if st.Clients[name] = login; err == nil {
			err = handOver(mqtt)
		}
		if err != nil {
			return err
		}
		return cmp.Or(s.save(st), s.writeAccess(st))
	})
}

// RemoveClient takes such a login out of the broker's ACL.
func (s *Site) RemoveClient(ctx context.Context, name string) error {
	return s.edit(ctx, func(st *state) error {
		if _, found := st.Clients[name]; !found {
			return fmt.Errorf("the site has no client %.80q", name)
		}
		delete(st.Clients, name)
		return cmp.Or(s.save(st), s.writeAccess(st))
	})
}

func (st *state) clientACL(name string) string {
	site, text := fleet.Topics(st.Site), "user "+st.Clients[name].User+"\ntopic read homeassistant/#\n"
	for _, topic := range []string{"event", "health", "availability", fleet.TopicReported} {
		text += "topic read " + site.Terminal("+", topic) + "\n"
	}
	return text + "topic write " + site.Terminal("+", "unlock") + "\n"
}
