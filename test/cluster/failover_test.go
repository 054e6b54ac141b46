package cluster

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"testing"
	"time"

	"transport/internal/cli"
	"transport/internal/database"
	"transport/test/kit"
)

// nodeOf returns which node the proxy gives a client's request to.
func (n *plantNetwork) nodeOf(c *kit.Client) (node int) {
	n.t.Helper()
	id := c.Get("/api/v1/history").Want(http.StatusOK).Header.Get("X-Correlation-Id")
	kit.Eventually(n.t, "a node logs the request", func() bool {
		node = n.nodes[1].Output.Count(id)
		return node+n.nodes[0].Output.Count(id) > 0
	})
	return node
}

func TestStickyClientsUseBothNodesAndEachKeepsToOne(t *testing.T) {
	t.Parallel()
	n := deploy(t)
	source, _ := kit.Demo(t)
	proxy := n.nginxURL(stickySite(t))
	used := map[int]bool{}
	// ip_hash looks at the first three parts of an address.
	for network := range 4 {
		c := n.clientAt(proxy, fmt.Sprintf("127.0.%d.2", network))
		c.SignIn("admin", kit.Password)
		c.Upload(source.Locked()).Review()
		used[n.nodeOf(c)] = true
	}
	kit.Equal(t, "nodes in use", len(used), 2)
}

func TestANodeThatReturnsTakesItsClientsBackAndEndsTheirWizards(t *testing.T) {
	t.Parallel()
	source, _ := kit.Demo(t)
	data := source.Locked()
	for name, site := range map[string]string{"standby": documentedSite(t), "sticky": stickySite(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := deploy(t)
			c := n.clientAt(n.nginxURL(site), "127.0.0.2")
			c.SignIn("admin", kit.Password)
			home := n.nodeOf(c)
			n.nodes[home].Stop(os.Kill)
			review := c.Upload(data).Review()
			kit.Equal(t, "the node that took over", n.nodeOf(c), 1-home)

			n.start(home)
			kit.Eventually(t, "nginx goes back", func() bool { return n.nodeOf(c) == home })
			review.Start().Want(http.StatusOK, "earlier import", "upload the bundle again", "Sign out")
			n.Want(`SELECT COUNT(*) FROM transport_import`, "0")
			c.Upload(data).Review().Start().Outcome().Want(http.StatusOK, "Applied to production")
		})
	}
}

func TestNginxNeverSendsAnImportToTheOtherNodeAsWell(t *testing.T) {
	t.Parallel()
	n := deploy(t)
	source := kit.Plant(t, kit.SQLite)
	source.Exec(`INSERT INTO shared_script (name, code) VALUES ('small', 'x')`)
	// nginx has the whole of so small a body in memory, so it could send it again.
	contentType, body := kit.Form(source.Bundle())
	c := n.client("127.0.0.2")
	kit.Equal(t, "the active node", n.nodeOf(c), 0)
	status := make(chan int, 1)
	kit.Check(t, n.DB.Write(t.Context(), func(*database.Tx) error {
		go func() {
			defer close(status)
			status <- c.Do(http.MethodPost, "/api/v1/import", contentType, bytes.NewReader(body)).Status
		}()
		n.waitForLocks(1)
		n.nodes[0].Stop(os.Kill)
		return nil
	}))
	kit.Equal(t, "the status", <-status, http.StatusBadGateway)
	n.Want(`SELECT COUNT(*) FROM transport_import`, "0")
}

func TestNginxClosesAnIdleConnectionBeforeANodeDoes(t *testing.T) {
	t.Parallel()
	found := regexp.MustCompile(`keepalive_timeout +(\w+);`).FindStringSubmatch(documentedSite(t))
	kit.Equal(t, "the site sets a timeout", found != nil, true)
	timeout, err := time.ParseDuration(found[1])
	kit.Check(t, err)
	kit.Equal(t, "nginx's timeout is the shorter", timeout < cli.IdleTimeout, true)
}
