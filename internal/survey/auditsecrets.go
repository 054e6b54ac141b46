package survey

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
)

func (a *auditor) auditSecrets(table *catalog.Table, rows *sample, column *schema.Column) {
	field := ordinaryField(table, column)
	if field < 0 || slices.Contains(table.NotSecret, column) || isSurelySecret(column) {
		return
	}
	switch {
	case secret.InColumn(table.Table, field):
	case secret.InSomeRows(table.Table, field):
		a.auditOtherRows(table, rows.with(column), column)
	case looksSecret(table.Schema, column):
		a.add(SecretColumn, table, column, adviseOnSecret(table.Name, column, table.InKey(field)))
	default:
		if found := a.declarableSecrets(table, rows, column); found != nil {
			a.add(SecretRows, table, column, adviseOnSecretRows(table.Name, found, table.InKey(field)))
		}
	}
}

// declarableSecrets is [observer.secretRowsIn] with conditions that the catalog can have. None can test a column
// that is a reference in some rows, so all of its values must then be secret.
func (a *auditor) declarableSecrets(table *catalog.Table, rows *sample, column *schema.Column) *secretRows {
	found := a.secretRowsIn(table.Schema, rows, column)
	if found.testsItsColumn() && valueField(table, column) < 0 {
		found.when = nil
	}
	return found
}

// auditOtherRows looks for secrets that the conditions of a column miss, as they do once a new setting is added.
func (a *auditor) auditOtherRows(table *catalog.Table, rows *sample, column *schema.Column) {
	field := ordinaryField(table, column)
	// Where a numbered type marks the secrets, the application's users have chosen to show the other values.
	isMark := func(t entity.Test) bool {
		tested := table.Schema.Column(t.Column)
		isValue := tested != nil && valueField(table, tested) >= 0
		return isValue && nameIs(tested, settingTypeName) && holdsWholeNumbers(tested)
	}
	if slices.ContainsFunc(slices.Concat(table.Fields[field].SecretWhen...), isMark) {
		return
	}
	cells := a.cellsOf(table, rows)
	shown := rows.only(func(row int) bool { return !secret.MayMeet(table.Table, field, cells.in(row)) })
	found := a.declarableSecrets(table, shown, column)
	if found == nil {
		return
	}
	// A flag is proposed whether or not a row has it.
	isUnusedFlag := func(t test) bool { return nameIs(t.column, secretFlagName) && every(shown.texts(t.column), isNo) }
	if found.when == nil || !every(found.when, isUnusedFlag) {
		a.add(SecretRows, table, column, adviseOnOtherSecretRows(table.Name, found))
	}
}

// isUndeclaredSecret reports whether a column is exported and shown, with no word that this is meant.
func isUndeclaredSecret(table *catalog.Table, column *schema.Column) bool {
	field := valueField(table, column)
	return field >= 0 && !secret.InAnyRow(table.Table, field) && !slices.Contains(table.NotSecret, column)
}
