package telemetry

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// Config is the [mqtt] section of the configuration.
type Config struct {
	Broker   string `toml:"broker"` // empty for none
	Username string `toml:"username"`
	Password string `json:"-" toml:"password"`
	CAFile   string `toml:"ca_file"` // empty for the system's authorities
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// AllowPlaintext permits tcp:// to another machine, which shows the
	// network who came in and when.
	AllowPlaintext bool `toml:"allow_plaintext"`
}

// DefaultConfig has no broker.
func DefaultConfig() Config { return Config{} }

// Validate returns an error that starts with the key at fault.
func (c Config) Validate() error {
	if c.Broker == "" {
		return nil
	}
	_, _, err := c.endpoint()
	return err
}

// endpoint returns the broker's host:port, and its TLS settings or nil for plain TCP.
func (c Config) endpoint() (string, *tls.Config, error) {
	u, err := url.Parse(strings.TrimSpace(c.Broker))
	if err == nil && u.User != nil {
		return "", nil, errors.New("broker: give the user and password in the username and password keys")
	}
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" {
		return "", nil, errors.New(`broker: not an address such as "tls://broker.example:8883" or "tcp://127.0.0.1:1883"`)
	}
	if c.Password != "" && c.Username == "" {
		return "", nil, errors.New("password: needs a username too")
	}
	var secure *tls.Config
	port := "1883"
	switch u.Scheme {
	case "tcp", "mqtt":
		err = c.checkPlaintext(u.Hostname())
	case "tls", "ssl", "mqtts":
		port = "8883"
		secure, err = c.tlsConfig(u.Hostname())
	default:
		err = fmt.Errorf(`broker: the scheme must be "tls" or "tcp", not %q`, u.Scheme)
	}
	if u.Port() != "" {
		port = u.Port()
	}
	if n, bad := strconv.ParseUint(port, 10, 16); bad != nil || n == 0 {
		err = fmt.Errorf("broker: %s is not a port number", port)
	}
	return net.JoinHostPort(u.Hostname(), port), secure, err
}

func (c Config) checkPlaintext(host string) error {
	switch {
	case c.CAFile+c.CertFile+c.KeyFile != "":
		return errors.New(`broker: certificates are set, so the address must start with "tls://"`)
	case c.AllowPlaintext || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback():
		return nil
	}
	return fmt.Errorf(`broker: plain TCP to %s would show names and times to the network: use "tls://", or set allow_plaintext = true`, host)
}

func (c Config) tlsConfig(host string) (*tls.Config, error) {
	secure := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		secure.RootCAs = x509.NewCertPool()
		if !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", c.CAFile)
		}
	}
	if c.CertFile != "" || c.KeyFile != "" {
		cert, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cert_file: with key_file, must name a certificate and its key: %w", err)
		}
		secure.Certificates = []tls.Certificate{cert}
	}
	return secure, nil
}
