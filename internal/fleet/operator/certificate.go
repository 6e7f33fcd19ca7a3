package operator

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"time"
)

// A pair is a certificate and its key, in PEM.
type pair struct{ cert, key string }

func newAuthority(site string) (pair, error) {
	return certify(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Limbus " + site}, IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// issue has the site's authority sign a certificate that is good for one use.
func (s *Site) issue(name string, use x509.ExtKeyUsage, hosts ...string) (pair, error) {
	authority, err := tls.LoadX509KeyPair(s.path(authorityFile), s.path(authorityFile))
	if err != nil {
		return pair{}, fmt.Errorf("the site's certificate authority: %w", err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{use}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return certify(template, &authority)
}

// CertifyBroker replaces the broker's certificate, in BrokerDir, with one for these names and addresses.
func (s *Site) CertifyBroker(hosts ...string) error {
	p, err := s.issue("broker", x509.ExtKeyUsageServerAuth, hosts...)
	if err != nil {
		return err
	}
	return cmp.Or(s.write(filepath.Join(brokerFolder, "broker.pem"), []byte(p.cert)), s.write(filepath.Join(brokerFolder, "broker.key"), []byte(p.key)))
}

// certify makes a key and its certificate, which signs itself if there is no authority.
func certify(template *x509.Certificate, authority *tls.Certificate) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	// A terminal with no clock battery may wake in 1970, and must still reach its broker. The ACL is what revokes.
	template.NotBefore, template.NotAfter = time.Unix(0, 0), time.Now().AddDate(30, 0, 0)
	cert, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return pair{}, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return pair{encode("CERTIFICATE", cert), encode("PRIVATE KEY", private)}, err
}
