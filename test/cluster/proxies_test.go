package cluster

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"transport/test/kit"
)

// replaceOnce edits a configuration, which must have the text.
func replaceOnce(t *testing.T, site, text, replacement string) string {
	t.Helper()
	kit.Equal(t, "how often the site has "+text, strings.Count(site, text), 1)
	return strings.Replace(site, text, replacement, 1)
}

// stickySite does what the documented file says for two active nodes.
func stickySite(t *testing.T) string {
	t.Helper()
	return replaceOnce(t, replaceOnce(t, documentedSite(t), "# ip_hash;", "ip_hash;"), " backup;", ";")
}

// bareSite has nginx's defaults: a new connection for each request, and 4 KiB for an answer's header.
const bareSite = `
	upstream transport { server 10.0.0.11:8080; server 10.0.0.12:8080 backup; }
	server {
		listen 443;
		client_max_body_size 120m;
		proxy_http_version 1.1;
		proxy_request_buffering off;
		proxy_max_temp_file_size 0;
		location / { proxy_pass http://transport; }
	}`

const haproxyConfig = `
listen transport
	mode http
	timeout connect 3s
	timeout client 2m
	timeout server 2m
	bind %s
	server primary %s
	server standby %s backup
`

// nginxURL runs nginx with a site, and returns its URL.
func (n *plantNetwork) nginxURL(site string) string {
	address := kit.FreeAddress(n.t)
	n.startNginx(address, site)
	if strings.Contains(site, "listen 443 ssl") {
		return "https://" + address
	}
	return "http://" + address
}

// fronts starts each kind of proxy in front of the nodes, and returns their URLs by name.
func (n *plantNetwork) fronts() map[string]string {
	t := n.t
	haproxy := kit.FreeAddress(t)
	config := kit.Write(t, "haproxy.cfg", fmt.Sprintf(haproxyConfig, haproxy, n.addresses[0], n.addresses[1]))
	kit.Start(t, haproxy, kit.Program(t, "haproxy"), "-f", config)

	reverse := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.addresses[0]})
	reverse.ErrorLog = log.New(io.Discard, "", 0)
	plain := httptest.NewServer(reverse)
	t.Cleanup(plain.Close)
	duplex := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			t.Error(err)
		}
		reverse.ServeHTTP(w, r)
	}))
	t.Cleanup(duplex.Close)

	return map[string]string{
		"no proxy":            "http://" + n.addresses[0],
		"documented nginx":    "https://" + n.proxy,
		"sticky nginx":        n.nginxURL(stickySite(t)),
		"bare nginx":          n.nginxURL(bareSite),
		"HAProxy":             "http://" + haproxy,
		"ReverseProxy":        plain.URL,
		"duplex ReverseProxy": duplex.URL,
	}
}

// clientAt reaches a proxy by its URL, from an address of loopback.
func (n *plantNetwork) clientAt(proxy, from string) *kit.Client {
	c := n.client(from)
	c.URL = proxy
	return c
}
