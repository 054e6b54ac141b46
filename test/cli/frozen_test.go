package cli

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"transport/test/kit"
)

// thaw is the command "thaw FOLDER". It copies a release's frozen files into the script's folder.
func thaw(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(kit.Root("test", "cli", "testdata", args[0]))))
}

// correction is a part of one blocker's message that release 1 got wrong. About is the words before it.
type correction struct{ about, old, now string }

// Release 1 advised to undo "the later change" without naming it, and even where no import had made it.
const (
	laterChange    = ". Undo the later change first"
	unnamedRenamer = "an import after 1 renamed. Undo that import first"
	namedRenamer   = "import 2 renamed after import 1. Undo import 2 first"
	byImport2      = ": import 2 changed it. Undo import 2 first"
	byHand         = " by hand, so there is no later import to undo. Put it back "
)

// corrections are the only departures that are allowed, by frozen file.
var corrections = map[string][]correction{
	"json/undo-1.json": {
		{"still used by 1 row in device. ", "Remove or change those first",
			"That use came with import 2. Undo import 2 first, end that use by hand"},
		{"template “PUMP” has or uses a row that ", unnamedRenamer, namedRenamer},
		{"device “North works/M1” has or uses a row that ", unnamedRenamer, namedRenamer},
		{"device “North works/P1” has or uses a row that ", unnamedRenamer, namedRenamer},
		{"template “PUMP” has changed since import 1", laterChange,
			": import 2 changed it, and then it was edited by hand. " +
				"Put it back as import 2 left it and undo import 2 first"},
		{"device “North works/M1” has changed since import 1", laterChange,
			": it, or the name of a row that it refers to, was edited" + byHand + "as import 1 left it"},
		{"device “North works/M2” was renamed or removed since import 1", laterChange,
			". That was done" + byHand + "under that name"},
		{"device “North works/P1” has changed since import 1", laterChange, byImport2},
		{"device “North works/P2” has changed since import 1", laterChange, byImport2},
		{"device “North works/V1” has changed since import 1", laterChange, byImport2},
		{"template “Mixer” ", "was renamed or removed since import 1" + laterChange,
			"has had another key since import 1, through a rename by import 2. Undo import 2 first"},
	},
	"json/undo-2.json": {
		{"template “Pump” has changed since import 2", laterChange, ": it was edited" + byHand + "as import 2 left it"},
	},
}

// frozen is the command "frozen FILE". It requires the last output to say all that a JSON file says.
func frozen(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for _, c := range corrections[args[0]] {
		if strings.Count(text, c.about+c.old) != 1 {
			ts.Fatalf("%s does not say this exactly once: %s", args[0], c.about+c.old)
		}
		text = strings.Replace(text, c.about+c.old, c.about+c.now, 1)
	}
	difference, err := departureFrom(text, ts.ReadFile("stdout"))
	ts.Check(err)
	if difference != "" {
		ts.Fatalf("the output departs from %s (-frozen +now):\n%s", args[0], difference)
	}
}

// departureFrom compares two JSON documents. Members that only the newer one has do not count,
// since a release may add some.
func departureFrom(frozenText, newerText string) (string, error) {
	var frozen, newer any
	if err := json.Unmarshal([]byte(frozenText), &frozen); err != nil {
		return "", err
	}
	if err := json.Unmarshal([]byte(newerText), &newer); err != nil {
		return "", err
	}
	dropAddedMembers(frozen, newer)
	return cmp.Diff(frozen, newer), nil
}

func dropAddedMembers(frozen, newer any) {
	switch newer := newer.(type) {
	case map[string]any:
		members, _ := frozen.(map[string]any)
		maps.DeleteFunc(newer, func(name string, _ any) bool {
			_, known := members[name]
			return !known
		})
		for name := range newer {
			dropAddedMembers(members[name], newer[name])
		}
	case []any:
		items, _ := frozen.([]any)
		for i := range min(len(items), len(newer)) {
			dropAddedMembers(items[i], newer[i])
		}
	}
}

func TestOnlyAnAddedMemberIsNoDepartureFromFrozenJSON(t *testing.T) {
	t.Parallel()
	const frozen = `{"digest": "a", "entities": [{"action": "skip"}]}`
	for newer, departs := range map[string]bool{
		frozen: false,
		`{"digest": "a", "entities": [{"action": "skip", "new": 1}], "new": 2}`: false,
		`{"digest": "b", "entities": [{"action": "skip"}]}`:                     true,
		`{"digest": "a", "entities": [{}]}`:                                     true,
		`{"digest": "a", "entities": [{"action": "skip"}, {}]}`:                 true,
		`{"digest": "a"}`: true,
	} {
		difference, err := departureFrom(frozen, newer)
		kit.Check(t, err)
		kit.Equal(t, newer, difference != "", departs)
	}
}
