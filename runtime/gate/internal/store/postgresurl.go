package store

import (
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// parsePostgresURL makes sslmode=verify-full the default for a server on another machine.
// PostgreSQL's own default checks no certificate and falls back to plain text, so anyone
// on the network could answer as the store.
func parsePostgresURL(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil || os.Getenv("PGSSLMODE") != "" || namesSSLMode(location) || !slices.ContainsFunc(config.Fallbacks, isPlainAndRemote) {
		return config, err
	}
	// A password may hold a "?", so only the parser can tell whether the URL has a query.
	for _, separator := range []string{"&", "?"} {
		config, err = pgx.ParseConfig(strings.TrimRight(location, "?&") + separator + "sslmode=verify-full")
		if err == nil && !slices.ContainsFunc(config.Fallbacks, isPlainAndRemote) {
			return config, nil
		}
	}
	return nil, errors.New("sslmode cannot be added to the URL")
}

// namesSSLMode does not count an empty value, which an unset shell variable leaves.
func namesSSLMode(location string) bool {
	return regexp.MustCompile(`[?&]sslmode=[^&]`).MatchString(location)
}

func isPlainAndRemote(server *pgconn.FallbackConfig) bool {
	network, _ := pgconn.NetworkAddress(server.Host, server.Port)
	return server.TLSConfig == nil && network == "tcp" && server.Host != "localhost" && !net.ParseIP(server.Host).IsLoopback()
}
