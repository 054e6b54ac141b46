// Package control is change control: an environment's policy, the signers that it trusts, and the requests
// for approval. All three are in the database, so every node and every command obeys the same.
//
// Whatever changes one of them holds the import lock, under which an apply asks [Service.Admit].
package control

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/entity"
)

// Service is the change control of one environment.
type Service struct {
	DB    *database.DB
	Trail audit.Trail
	Now   func() time.Time
	// Environment names the environment in messages.
	Environment string
	// CatalogHash stands for the catalog under which plans are made here.
	CatalogHash string
	// Direct is set for a user who holds the database. They have no account, so they neither ask nor approve.
	Direct bool
}

// Actor is who acts, with the role that they have.
type Actor struct {
	audit.Caller
	Role auth.Role
}

// Require refuses an actor whose role lacks a right.
func (a Actor) Require(right auth.Right) error { return a.Role.Require(right, a.Actor) }

// requireAccount is [Actor.Require] for what must be told apart by who does it.
func (s *Service) requireAccount(by Actor, right auth.Right) error {
	if s.Direct {
		return ErrNeedsAccount()
	}
	return by.Require(right)
}

// read runs work unless the database has yet to get the tables of change control.
func (s *Service) read(ctx context.Context, work func(*database.Tx) error) error {
	return s.DB.Read(ctx, func(tx *database.Tx) error {
		if exists, err := tx.HasChangeControl(ctx); err != nil || !exists {
			return err
		}
		return work(tx)
	})
}

// write runs work under the import lock, and first makes the tables that are missing.
func (s *Service) write(ctx context.Context, work func(*database.Tx) error) error {
	return s.DB.Write(ctx, func(tx *database.Tx) error {
		if err := tx.Migrate(ctx, database.OwnMigrations); err != nil {
			return err
		}
		return work(tx)
	})
}

func (s *Service) record(ctx context.Context, tx *database.Tx, by audit.Caller, kind audit.Kind, detail string) error {
	return s.Trail.RecordIn(ctx, tx, by.Event(s.Now(), kind, detail))
}

// The most characters of what users type.
const (
	LongestReason  = 1000
	LongestTicket  = 200
	LongestComment = 1000
	LongestName    = 100
)

// oneLine returns typed text as it is stored: on one line, and with escapes for what a reader could not see.
// Text of which they could see nothing is empty.
func oneLine(what, text string, longest int) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if length := utf8.RuneCountInString(text); length > longest {
		return "", errTooLong(what, length, longest)
	}
	if !strings.ContainsFunc(text, canBeSeen) {
		return "", nil
	}
	return entity.Visible(text), nil
}

func canBeSeen(r rune) bool {
	isFiller := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	return unicode.IsPrint(r) && r != ' ' && !isFiller
}

func timeOf(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds).UTC()
}
