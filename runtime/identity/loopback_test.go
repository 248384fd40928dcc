package identity

import "testing"

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost:80": true, "127.0.0.9:5000": true, "[::1]": true, "[::1]:443": true,
		"": false, "localhost.example.com": false, "127.0.0.1.example.com": false, "192.0.2.1:80": false, "0.0.0.0": false,
	} {
		if IsLoopback(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}
