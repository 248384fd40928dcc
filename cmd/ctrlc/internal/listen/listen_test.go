package listen

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExposure(t *testing.T) {
	withTLS, withProxy := Options{CertFile: "c", KeyFile: "k"}, Options{BehindProxy: true}
	for i, c := range []struct {
		Options
		loopback bool
		identity Identity
		want     string
	}{
		{Options{}, true, Anonymous, ""},
		{Options{}, true, ByHeader, ""},
		{withTLS, false, ByToken, ""},
		{withProxy, false, ByToken, ""},
		{withProxy, false, ByHeader, ""},
		{withTLS, false, Anonymous, "needs an identity provider"},
		{withProxy, false, Anonymous, "needs an identity provider"},
		{withProxy, true, Anonymous, "needs an identity provider"},
		{Options{}, false, ByToken, "needs --tls-cert"},
		{withTLS, false, ByHeader, "trusted header needs --behind-proxy"},
		{Options{KeyFile: "k"}, true, ByToken, "go together"},
	} {
		if err := c.checkExposure(c.loopback, c.identity); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	const local = "127.0.0.1:0"
	for want, options := range map[string][]Options{
		"not a loopback address": {{Address: ":0"}, {Address: "0.0.0.0:0"}, {Address: "[::]:0"}, {}},
		"HOST:PORT":              {{Address: "8080"}},
		"--allow-host":           {{Address: local, Hosts: []string{"*.example.com"}}, {Address: local, Hosts: []string{"a:1"}}, {Address: local, Hosts: []string{""}}},
		"--allow-origin":         {{Address: local, Origins: []string{"null"}}, {Address: local, Origins: []string{"https://a.example/"}}, {Address: local, Origins: []string{"https://*.example"}}},
		"--tls-cert":             {{Address: local, CertFile: "missing", KeyFile: "missing"}},
	} {
		for _, o := range options {
			if _, err := o.Open(Anonymous); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%+v: %v", o, err)
			}
		}
	}
}

// start returns the URL, and a function that shuts the server down.
func start(t *testing.T, o Options, handler http.HandlerFunc) (string, func() error) {
	o.Address = "127.0.0.1:0"
	s, err := o.Open(Anonymous)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, handler) }()
	return s.URL(), func() error { cancel(); return <-done }
}

func ask(client *http.Client, method, url, host string, origins ...string) string {
	request, _ := http.NewRequest(method, url, nil)
	request.Host, request.Header["Origin"] = host, origins
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func answer(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }

func TestHostAndOrigin(t *testing.T) {
	const page = "https://console.example"
	url, stop := start(t, Options{Hosts: []string{"gate.example"}, Origins: []string{page}}, answer)
	for _, c := range []struct {
		host    string
		origins []string
		want    string
	}{
		{"", nil, "200 ok"},
		{"LocalHost:80", nil, "200 ok"},
		{"[::1]:80", nil, "200 ok"},
		{"gate.example", []string{page}, "200 ok"},
		{"other.example", nil, "403 " + wrongHost},
		{"localhost.other.example", nil, "403 " + wrongHost},
		{"127.0.0.1.other.example", nil, "403 " + wrongHost},
		{"", []string{"null"}, "403 " + wrongOrigin},
		{"", []string{""}, "403 " + wrongOrigin},
		{"", []string{"http://localhost"}, "403 " + wrongOrigin},
		{"", []string{page + ".net"}, "403 " + wrongOrigin},
		{"", []string{page, "https://other.example"}, "403 " + wrongOrigin},
	} {
		if got := ask(http.DefaultClient, http.MethodPost, url, c.host, c.origins...); got != c.want {
			t.Errorf("%q from %q: %s", c.host, c.origins, got)
		}
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, nil)
	must(t, err)
	request.Header = http.Header{"Origin": {"null"}, "X-Request-Id": {"r7"}}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	if must(t, response.Body.Close()); response.StatusCode != http.StatusForbidden || response.Header.Get("X-Request-Id") != "r7" {
		t.Errorf("a refusal does not name its request: %s, %v", response.Status, response.Header)
	}
	must(t, stop())
}

func TestTLSAnswersToTheCertificatesNames(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	o := Options{CertFile: filepath.Join(t.TempDir(), "cert"), KeyFile: filepath.Join(t.TempDir(), "key")}
	must(t, os.WriteFile(o.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(o.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	url, stop := start(t, o, answer)
	for host, want := range map[string]string{"example.com": "200 ok", "example.org": "403 " + wrongHost} {
		if got := ask(donor.Client(), http.MethodGet, url, host); got != want {
			t.Errorf("%s: %s", host, got)
		}
	}
	must(t, stop())
}

func TestShutdownEndsStreamsAndFinishesCalls(t *testing.T) {
	entered, streamEnded := make(chan bool), make(chan bool)
	url, stop := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		entered <- true
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			close(streamEnded)
		}
		<-streamEnded
		fmt.Fprint(w, r.Method, " ", r.Context().Err())
	})
	answers := map[string]chan string{"GET context canceled": make(chan string, 1), "POST <nil>": make(chan string, 1)}
	for want, got := range answers {
		go func() { got <- ask(http.DefaultClient, strings.Fields(want)[0], url, "") }()
		<-entered
	}
	must(t, stop())
	for want, answer := range answers {
		if got := <-answer; got != "200 "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
