package cli

import (
	"encoding/json"
	"maps"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"transport/test/kit"
)

// thaw is the command "thaw FOLDER". It copies a release's frozen files into the script's folder.
func thaw(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(kit.Root("test", "cli", "testdata", args[0]))))
}

// frozen is the command "frozen FILE". It requires the last output to say all that a JSON file says.
func frozen(ts *testscript.TestScript, _ bool, args []string) {
	difference, err := departureFrom(ts.ReadFile(args[0]), ts.ReadFile("stdout"))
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
