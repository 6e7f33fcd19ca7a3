package fleet_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"limbus/internal/config"
	"limbus/internal/fleet"
	"limbus/internal/fleet/operator"
	"limbus/internal/person"
	"limbus/internal/sim/mosquitto"
	"limbus/internal/testkit/mosquittotest"
	"limbus/internal/testkit/must"
	"limbus/pipeline/template"
	"limbus/store"
	"limbus/telemetry"
)

const (
	patience = 2 * time.Minute
	topics   = fleet.Topics("hq")
)

// TestMain runs more tests at once than there are cores, since they mostly wait for a broker.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

// A site is an operator with a broker.
type site struct {
	*operator.Session
	t      *testing.T
	dir    string
	broker *mosquitto.Broker
	// raw is a client that can do what whoever controls the broker can.
	raw *telemetry.Conn
}

func newSite(t *testing.T, brokerConfig ...string) *site {
	t.Helper()
	s := &site{t: t, dir: filepath.Join(t.TempDir(), "site"), broker: mosquittotest.Start(t, brokerConfig...)}
	must.Get(operator.Init(s.dir, operator.Plan{Site: "hq", Broker: s.broker.URL()}))
	s.connect()
	return s
}

func (s *site) connect() {
	session := must.Get(must.Get(operator.Open(s.dir)).Connect(s.t.Context(), ""))
	s.Session, session.Patience = session, fleet.MaxExpiry
	s.t.Cleanup(session.Close)
	s.raw = must.Get(telemetry.Dial(s.t.Context(), must.Get(s.MQTT()), "raw"))
}

func (s *site) sync() fleet.Publication { return must.Get(s.Sync(s.t.Context(), false)) }

// add returns terminals that are running and in step.
func (s *site) add(role fleet.Role, ids ...string) []*door {
	s.t.Helper()
	doors := s.join(role, ids...)
	s.sync()
	for _, d := range doors {
		d.start()
	}
	s.settle(ids...)
	return doors
}

// join returns terminals that have their join files, and have not started.
func (s *site) join(role fleet.Role, ids ...string) (doors []*door) {
	for _, joining := range must.Get(s.Add(s.t.Context(), role, s.t.TempDir(), ids...)) {
		path := filepath.Join(filepath.Dir(joining.File), "limbus.toml")
		must.OK(s.t, os.WriteFile(path, []byte("data_dir = 'data'\n[camera]\nsource = 'synthetic'\n"), 0o600))
		doors = append(doors, &door{t: s.t, file: must.Get(config.Load(path))})
	}
	return doors
}

// Add, Replace and Rotate deal with files as the commands do.
func (s *site) Add(ctx context.Context, role fleet.Role, out string, ids ...string) ([]fleet.Joining, error) {
	return operator.WriteJoinFiles(out, ids, func() ([]fleet.Joining, error) { return s.Site.Add(ctx, role, ids...) })
}

func (s *site) Replace(ctx context.Context, out string, ids ...string) ([]fleet.Joining, error) {
	return operator.WriteJoinFiles(out, ids, func() ([]fleet.Joining, error) { return s.Site.Replace(ctx, ids...) })
}

func (s *site) Rotate(ctx context.Context, rootFile string, newRoot bool) error {
	return s.WithRootKey(rootFile, newRoot, func(r fleet.Rotation) error { return s.Site.Rotate(ctx, r) })
}

func (s *site) status(id string) fleet.Status { return must.Get(s.Status(s.t.Context(), id))[0] }

// settle waits until terminals are online with no drift.
func (s *site) settle(ids ...string) {
	s.t.Helper()
	eventually(s.t, "in step", func() bool {
		return !slices.ContainsFunc(must.Get(s.Status(s.t.Context(), ids...)), func(status fleet.Status) bool {
			return !status.Online || len(status.Drift) > 0 || status.Reported.Desired == 0
		})
	})
}

func (s *site) configure(scope fleet.Scope, assignments ...string) []fleet.Result {
	return must.Get(s.Configure(s.t.Context(), fleet.Change{Scope: scope, Set: assignments}))
}

func (s *site) change(change func(*store.Store) error) fleet.Publication {
	return must.Get(s.PublishPeople(s.t.Context(), operator.PeopleOptions{Change: change}))
}

func (s *site) enrol(records ...*store.Record) {
	s.change(func(people *store.Store) error { return put(people, records...) })
}

func (s *site) edit(name string, edit func(*person.Person)) {
	s.change(func(people *store.Store) error {
		person, _ := people.Person(name)
		edit(&person)
		_, err := people.Update("test", person)
		return err
	})
}

func (s *site) remove(id string) {
	s.change(func(people *store.Store) error { return people.Remove("test", id) })
}

// retained returns what the broker holds, ready to be published again.
func (s *site) retained(topic string) telemetry.Message {
	return telemetry.Message{Topic: topic, Payload: must.Get(s.raw.Fetch(topic))[topic], Retained: true}
}

func (s *site) inject(messages ...telemetry.Message) { must.Get(s.raw.Publish(messages...)) }

// key returns the operator's key, as a thief of the folder would.
func (s *site) key() fleet.Signer {
	var state struct{ Operator fleet.PrivateKey }
	must.OK(s.t, json.Unmarshal(must.Get(os.ReadFile(filepath.Join(s.dir, "site.json"))), &state))
	return must.Get(state.Operator.Signer())
}

// nonce challenges a terminal.
func (s *site) nonce(id string) string {
	w := must.Get(s.broker.Watch(s.t.Context(), topics.Terminal(id, fleet.TopicNonce)))
	defer w.Close()
	s.inject(telemetry.Message{Topic: topics.Terminal(id, fleet.TopicChallenge)})
	return string(mosquittotest.Next(s.t, w).Payload)
}

func body[T any](m telemetry.Message) T {
	var signed struct{ Body T }
	if err := json.Unmarshal(m.Payload, &signed); err != nil {
		panic(fmt.Errorf("%s: %w", m.Topic, err))
	}
	return signed.Body
}

func put(people *store.Store, records ...*store.Record) error {
	refused, err := people.Save("test", records...)
	for _, refusal := range refused {
		if refusal != nil {
			return refusal
		}
	}
	return err
}

// newPerson makes someone with two eyes of random bits, as large as real ones.
func newPerson(name string, groups ...string) *store.Record {
	code := func(version string, periocular []int8) template.Template {
		t := template.Template{Version: version, Periocular: periocular}
		for i := range t.Code {
			t.Code[i], t.Mask[i] = rand.Uint64(), rand.Uint64()
		}
		return t
	}
	r := &store.Record{Person: person.Person{Name: name, Groups: groups}}
	for range 2 {
		reference := code("test", new(template.Map).Descriptor())
		r.Eyes = append(r.Eyes, store.Eye{Reference: reference, Samples: []template.Template{reference}, Fallbacks: []template.Template{code("spare", nil)}})
	}
	return r
}

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("%s%04d", prefix, i))
	}
	return ids
}

func failures(results []fleet.Result) string {
	var lines []string
	for _, r := range results {
		if r.Error != "" {
			lines = append(lines, r.Terminal+": "+r.Error)
		}
	}
	return strings.Join(lines, "\n")
}

func wantAllDone(t *testing.T, results []fleet.Result) {
	t.Helper()
	if len(results) == 0 || failures(results) != "" {
		t.Fatalf("of %d results:\n%s", len(results), failures(results))
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

// background runs f until stop is called or the test ends.
func background(t testing.TB, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { f(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// size picks the full size of a load test only if LIMBUS_LONG=1.
func size(small, full int) int {
	if os.Getenv("LIMBUS_LONG") == "1" {
		return full
	}
	return small
}

func newSigner() fleet.Signer { _, signer := fleet.NewSigner(); return signer }
