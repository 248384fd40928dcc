package store

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// The URLs are only parsed. Each result lists the attempts that a connection would make.
func TestARemoteDatabaseIsVerifiedByDefault(t *testing.T) {
	for _, c := range []struct{ location, variable, want string }{
		{"postgres://u@db.example/gate", "", "verified"},
		{"postgres://u@192.0.2.1/gate?search_path=a", "", "verified"},
		{"postgres://u@a.example,b.example/gate", "", "verified verified"},
		{"postgres:///gate?host=/run/postgresql,db.example", "", "plain verified"},
		{"postgres://u@db.example/gate?sslmode=", "", "verified"},
		{"postgres://u@db.example/gate?", "", "verified"},
		{"postgres://u:why?@db.example/gate", "", "verified"},
		{"postgres://u@db.example/gate?sslmode=disable", "", "plain"},
		{"postgres://u@db.example/gate?search_path=a&sslmode=prefer", "", "unverified plain"},
		{"postgres://u@db.example/gate", "prefer", "unverified plain"},
		{"postgres://u@localhost/gate", "", "unverified plain"},
		{"postgres://u@[::1]:5432/gate", "", "unverified plain"},
		{"postgres:///gate?host=/run/postgresql", "", "plain"},
	} {
		t.Setenv("PGSSLMODE", c.variable)
		config, err := parsePostgresURL(c.location)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, attempt := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
			switch {
			case attempt.TLSConfig == nil:
				got = append(got, "plain")
			case attempt.TLSConfig.InsecureSkipVerify:
				got = append(got, "unverified")
			default:
				got = append(got, "verified")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with PGSSLMODE=%s: %v, want %s", c.location, c.variable, got, c.want)
		}
	}
}
