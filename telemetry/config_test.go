package telemetry_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"limbus/telemetry"
)

func TestConfigValidate(t *testing.T) {
	for _, c := range []struct {
		telemetry.Config
		want string
	}{
		{telemetry.Config{}, ""},
		{telemetry.Config{Broker: "tcp://127.0.0.1:1883"}, ""},
		{telemetry.Config{Broker: " MQTT://LocalHost/ "}, ""},
		{telemetry.Config{Broker: "tcp://[::1]"}, ""},
		{telemetry.Config{Broker: "tls://broker.example"}, ""},
		{telemetry.Config{Broker: "tcp://broker.example", AllowPlaintext: true}, ""},
		{telemetry.Config{Broker: "tcp://broker.example"}, "broker: plain TCP"},
		{telemetry.Config{Broker: "broker.example:1883"}, "broker: not an address"},
		{telemetry.Config{Broker: "http://localhost"}, "broker: the scheme"},
		{telemetry.Config{Broker: "tcp://localhost:70000"}, "broker: 70000 is not a port"},
		{telemetry.Config{Broker: "tls://door:hunter2@broker.example"}, "broker: give the user"},
		{telemetry.Config{Broker: "tcp://localhost", CAFile: "ca.pem"}, "broker: certificates are set"},
		{telemetry.Config{Broker: "tls://localhost", CAFile: "config.go"}, "ca_file: config.go holds no"},
		{telemetry.Config{Broker: "tls://localhost", KeyFile: "config.go"}, "cert_file: "},
		{telemetry.Config{Broker: "tls://localhost", Password: "hunter2"}, "password: "},
	} {
		got := ""
		if err := c.Validate(); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", c.Broker, got, c.want)
		}
	}
}

func TestAcceptedAddressStaysTwoTopicLevels(t *testing.T) {
	level := rapid.StringOfN(rapid.RuneFrom([]rune("abcdefgé -_$/+#\x00\n")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		a := telemetry.Address{Site: level.Draw(t, "site"), ID: level.Draw(t, "id")}
		topic := a.Topic("event")
		plain := strings.Count(topic, "/") == 3 && !strings.ContainsAny(topic, "+#\x00\n") && !strings.Contains(topic, "//")
		if err := a.Validate(); (err == nil) != plain {
			t.Fatalf("%q: %v", topic, err)
		}
	})
}
