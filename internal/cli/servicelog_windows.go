package cli

import (
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc/eventlog"
)

// These are the ids of events, by which an administrator can filter the log.
const (
	logEvent     = 1
	failureEvent = 2
)

// maxEventBytes is under the length at which Windows refuses an event.
const maxEventBytes = 30_000

// addEventSource lets Event Viewer show a service's events. The source outlives a service that `sc delete` removed.
func addEventSource(name string) error {
	const sources = `SYSTEM\CurrentControlSet\Services\EventLog\Application\`
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, sources+name, registry.QUERY_VALUE); err == nil {
		return key.Close()
	}
	return eventlog.InstallAsEventCreate(name, eventlog.Error|eventlog.Warning|eventlog.Info)
}

func removeEventSource(name string) error {
	if err := eventlog.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// levelOfLine finds the level in either format of the log, where only the time comes before it.
var levelOfLine = regexp.MustCompile(`level(?:=|":")(\w+)`)

// eventWriter makes an event of each line of the log.
type eventWriter struct{ events *eventlog.Log }

func (w eventWriter) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line[:min(len(line), maxEventBytes)]))
	report := w.events.Info
	if level := levelOfLine.FindStringSubmatch(text); level != nil {
		switch level[1] {
		case "WARN":
			report = w.events.Warning
		case "ERROR":
			report = w.events.Error
		}
	}
	return len(line), report(logEvent, text)
}
