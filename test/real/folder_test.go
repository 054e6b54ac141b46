package real

import (
	"testing"

	"transport/test/kit"
)

func TestEachApplicationArrivesThroughAFolder(t *testing.T) {
	t.Parallel()
	for name, verdict := range map[string]string{"zabbix": "same=325/325", "netbox": "same=4956/4956"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kit.Program(t, "apt-get")
			a := setUp(t, name)
			dir := t.TempDir()
			t.Log(a.transport(a.staging, "export", "--all", "--dir", dir))
			for _, text := range kit.FilesIn(t, dir) {
				kit.Lacks(t, text, "staging-secret")
			}
			a.importBundle(dir)
			kit.Has(t, a.judge(0), "faults=0 "+verdict)
			kit.Has(t, a.transport(a.staging, "export", "--all", "--dir", dir), "0 files written, 0 removed")
		})
	}
}
