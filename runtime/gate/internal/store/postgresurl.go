package store

import (
	"net"
	"os"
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
	if err != nil || os.Getenv("PGSSLMODE") != "" || strings.Contains(location, "?sslmode=") || strings.Contains(location, "&sslmode=") ||
		!slices.ContainsFunc(config.Fallbacks, isPlainAndRemote) {
		return config, err
	}
	if strings.Contains(location, "?") {
		return pgx.ParseConfig(location + "&sslmode=verify-full")
	}
	return pgx.ParseConfig(location + "?sslmode=verify-full")
}

func isPlainAndRemote(server *pgconn.FallbackConfig) bool {
	network, _ := pgconn.NetworkAddress(server.Host, server.Port)
	return server.TLSConfig == nil && network == "tcp" && server.Host != "localhost" && !net.ParseIP(server.Host).IsLoopback()
}
