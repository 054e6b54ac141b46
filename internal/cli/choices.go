package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"transport/internal/entity"
	"transport/internal/plan"
)

// choiceFlags are the flags that make choices. They have no environment variables, so that
// nothing is chosen or consented to unseen.
type choiceFlags struct {
	plan.Choices
	// mappings are the texts of --map.
	mappings []string
	file     string
}

// decisionFlag takes one of some decisions.
type decisionFlag struct {
	value   *plan.Decision
	allowed []string
}

func (f decisionFlag) Type() string   { return strings.Join(f.allowed, "|") }
func (f decisionFlag) String() string { return string(*f.value) }

func (f decisionFlag) Set(text string) error {
	if !slices.Contains(f.allowed, text) {
		return errors.New("it must be " + strings.Join(f.allowed, " or "))
	}
	*f.value = plan.Decision(text)
	return nil
}

func (c *choiceFlags) addUndoFlags(command *cobra.Command) {
	f := command.Flags()
	f.BoolVar(&c.AllowDeletes, "allow-deletes", false, "consent to the rows that the plan deletes")
	f.BoolVar(&c.OverwriteSecrets, "overwrite-secrets", false, "consent to replacing the secrets that differ")
	f.StringVar(&c.file, "choices", "", "a `FILE` of choices, to which the flags add")
}

func (c *choiceFlags) addImportFlags(command *cobra.Command) {
	c.addUndoFlags(command)
	f := command.Flags()
	f.StringArrayVar(&c.mappings, "map", nil, "map a row of the bundle to one here, as `TABLE:FROM=TO`")
	f.BoolVar(&c.CreateMissing, "create-missing", false, "create the mapped rows that have no match")
	f.BoolVar(&c.Prune, "prune", false, "remove the entities here that the bundle's selection picks, and that it lacks")
	f.Var(decisionFlag{value: &c.OnConflict, allowed: []string{"overwrite", "skip"}}, "on-conflict",
		"what to do with each entity that exists and differs")
	f.Var(decisionFlag{value: &c.OnDrift, allowed: []string{"overwrite", "skip", "merge"}}, "on-drift",
		"what to do with each entity that was changed here since its last import")
	f.BoolVar(&c.RememberedMappings, "remembered-mappings", false, "use the mappings last chosen for this source")
}

// hasImportFlags reports whether any flag is given that an undo does not take.
func (c *choiceFlags) hasImportFlags() bool {
	decides := c.OnConflict != "" || c.OnDrift != ""
	return len(c.mappings) > 0 || c.CreateMissing || c.Prune || c.RememberedMappings || decides
}

// read returns the choices of the file, with those of the flags on top.
func (c *choiceFlags) read() (plan.Choices, error) {
	choices, err := readChoices(c.file)
	if err != nil {
		return choices, err
	}
	choices.OnConflict = cmp.Or(c.OnConflict, choices.OnConflict)
	choices.OnDrift = cmp.Or(c.OnDrift, choices.OnDrift)
	choices.CreateMissing = c.CreateMissing || choices.CreateMissing
	choices.Prune = c.Prune || choices.Prune
	choices.AllowDeletes = c.AllowDeletes || choices.AllowDeletes
	choices.OverwriteSecrets = c.OverwriteSecrets || choices.OverwriteSecrets
	choices.RememberedMappings = c.RememberedMappings || choices.RememberedMappings
	var fromFlags []plan.MappingChoice
	for _, text := range c.mappings {
		mapping, err := parseMapping(text)
		if err != nil {
			return choices, err
		}
		// A flag replaces the file's mapping of the same row, and a choice without To removes that.
		choices.Map(plan.MappingChoice{Table: mapping.Table, From: mapping.From})
		fromFlags = append(fromFlags, mapping)
	}
	choices.Mappings = append(choices.Mappings, fromFlags...)
	return choices, nil
}

// parseMapping reads TABLE:FROM=TO.
func parseMapping(text string) (plan.MappingChoice, error) {
	table, pair, _ := strings.Cut(text, ":")
	from, to, ok := entity.CutPair(pair)
	if !ok || table == "" {
		return plan.MappingChoice{}, errMapSyntax(text)
	}
	fromKey, err := entity.ParseKey(from)
	if err != nil {
		return plan.MappingChoice{}, errMapKey(text, err)
	}
	toKey, err := entity.ParseKey(to)
	if err != nil {
		return plan.MappingChoice{}, errMapKey(text, err)
	}
	return plan.MappingChoice{Table: table, From: fromKey, To: toKey}, nil
}

// readChoices reads a choices file, and the secret files that it names.
func readChoices(path string) (plan.Choices, error) {
	if path == "" {
		return plan.Choices{Version: plan.ChoicesVersion}, nil
	}
	data, err := readFile("choices file", path)
	if err != nil {
		return plan.Choices{}, err
	}
	defer clear(data)
	choices, err := plan.ParseChoices(path, data)
	if err != nil {
		return choices, err
	}
	err = readSecretFiles(&choices, filepath.Dir(path))
	return choices, err
}

// readSecretFiles replaces each secret that names a file with the file's text. A relative path starts at dir.
func readSecretFiles(choices *plan.Choices, dir string) error {
	for _, row := range choices.Values {
		for column, secret := range row.Secrets {
			path := secret.File
			if path == "" {
				continue
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			text, err := readSecret("secret", path)
			if err != nil {
				return err
			}
			row.Secrets[column] = plan.SecretValue{Value: plan.SecretText(text)}
		}
	}
	return nil
}

// askForSecrets asks on the terminal for the secrets that the choices leave out. One that gets no
// answer stays as it is, and blocks the plan if its row is new.
func (a *app) askForSecrets(ctx context.Context, choices plan.Choices) error {
	if !isTerminal(a.stdin) {
		return nil
	}
	for _, row := range choices.Values {
		for _, column := range slices.Sorted(maps.Keys(row.Secrets)) {
			if !row.Secrets[column].Ask {
				continue
			}
			prompt := entity.Visible("Secret " + column + " of " + entity.Name(row.Table, row.Key) + ": ")
			text, err := a.askNewSecret(ctx, prompt)
			if err != nil {
				return err
			}
			if text != "" {
				row.Secrets[column] = plan.SecretValue{Value: plan.SecretText(text)}
			}
		}
	}
	return nil
}
