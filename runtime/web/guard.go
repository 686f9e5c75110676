package web

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// guard refuses what a web page could ask of a server that trusts its network.
func guard(listening net.Addr, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	tcp, isTCP := listening.(*net.TCPAddr)
	loopback := isTCP && tcp.IP.IsLoopback()
	machine, _ := os.Hostname() // without it, there is one name fewer to allow
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case loopback && mayBeRebound(host, machine):
			forbid(w, fmt.Sprintf("this server is on loopback, and does not answer to the name %.100q; use localhost or its IP address", host))
		case origins.Check(r) != nil:
			forbid(w, "pages from other origins may not change anything here")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// mayBeRebound reports whether a stranger could own a name. By pointing it at
// loopback, they would make this server the origin of their own pages.
func mayBeRebound(host, machine string) bool {
	if _, err := netip.ParseAddr(host); err == nil || host == "" {
		return false
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host != "localhost" && !strings.HasSuffix(host, ".localhost") && !strings.EqualFold(host, machine)
}

func forbid(w http.ResponseWriter, reason string) {
	WriteJSON(w, http.StatusForbidden, map[string]string{"error": reason})
}

// WriteJSON answers a request with a status, and a value encoded as JSON.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // there is nobody left to tell
}
