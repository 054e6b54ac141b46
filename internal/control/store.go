package control

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"transport/internal/database"
	"transport/internal/history"
)

// requestRow is a row of transport_request. An open one is stored as pending, since the policy and the
// clock say whether it is approved or has lapsed.
type requestRow struct {
	ID          int64
	State       State
	RequestedAt int64  `db:"requested_at"`
	RequestedBy string `db:"requested_by"`
	Reason      string
	Ticket      string
	Digest      string
	CatalogHash string `db:"catalog_hash"`
	Subject     string
	LapsesAt    int64  `db:"lapses_at"`
	EndedAt     int64  `db:"ended_at"`
	EndedBy     string `db:"ended_by"`
	Comment     string `db:"end_comment"`
	ImportID    int64  `db:"import_id"`
	ReplacedBy  int64  `db:"replaced_by"`
}

const (
	requestColumns = "id, state, requested_at, requested_by, reason, ticket, digest, catalog_hash, subject," +
		" lapses_at, ended_at, ended_by, end_comment, import_id, replaced_by"
	selectRequests = "SELECT " + requestColumns + " FROM transport_request WHERE "
	// notEnded also holds for a request that has lapsed since the last sweep.
	notEnded = "state IN ('" + string(Pending) + "', '" + string(Void) + "')"
)

// approvalRow is a row of transport_approval.
type approvalRow struct {
	RequestID  int64  `db:"request_id"`
	ApprovedAt int64  `db:"approved_at"`
	ApprovedBy string `db:"approved_by"`
	Remark     string
}

// requestReader completes rows of transport_request.
type requestReader struct {
	now       time.Time
	policy    Policy
	approvals map[int64][]history.Approval
}

// newRequestReader reads the approvals of the requests that meet a condition.
func (s *Service) newRequestReader(
	ctx context.Context, q database.Querier, condition string, args ...any,
) (*requestReader, error) {
	policy, err := readPolicy(ctx, q)
	if err != nil {
		return nil, err
	}
	reader := &requestReader{now: s.Now(), policy: policy, approvals: map[int64][]history.Approval{}}
	query := "SELECT request_id, approved_at, approved_by, remark FROM transport_approval" +
		" WHERE request_id IN (SELECT id FROM transport_request WHERE " + condition + ") ORDER BY request_id, ordinal"
	rows, err := database.All[approvalRow](ctx, q, query, args...)
	for _, row := range rows {
		approval := history.Approval{By: row.ApprovedBy, Time: timeOf(row.ApprovedAt), Comment: row.Remark}
		reader.approvals[row.RequestID] = append(reader.approvals[row.RequestID], approval)
	}
	return reader, err
}

func (rr *requestReader) request(row requestRow) (Request, error) {
	r := Request{
		ID:          row.ID,
		State:       row.State,
		RequestedBy: row.RequestedBy,
		RequestedAt: timeOf(row.RequestedAt),
		Reason:      row.Reason,
		Ticket:      row.Ticket,
		Digest:      row.Digest,
		CatalogHash: row.CatalogHash,
		Approvals:   append([]history.Approval{}, rr.approvals[row.ID]...),
		LapsesAt:    timeOf(row.LapsesAt),
		EndedAt:     timeOf(row.EndedAt),
		EndedBy:     row.EndedBy,
		Comment:     row.Comment,
		ImportID:    row.ImportID,
		ReplacedBy:  row.ReplacedBy,
	}
	if err := json.Unmarshal([]byte(row.Subject), &r.Subject); err != nil {
		return r, fmt.Errorf("request %d: %w", row.ID, err)
	}
	switch {
	case r.HasEnded():
	case !rr.now.Before(r.LapsesAt):
		r.State, r.EndedAt, r.EndedBy = Lapsed, r.LapsesAt, ""
	case r.IsOpen():
		// Whoever asks for approval means to have one, even where the policy needs none.
		r.State, r.ApprovalsNeeded = Pending, max(rr.policy.Approvals, 1)
		if len(r.Approvals) >= r.ApprovalsNeeded {
			r.State = Approved
		}
	}
	return r, nil
}

// readRequests returns those that meet a condition, oldest first.
func (s *Service) readRequests(ctx context.Context, tx *database.Tx, condition string, args ...any) ([]Request, error) {
	rows, err := database.All[requestRow](ctx, tx, selectRequests+condition+" ORDER BY id", args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	reader, err := s.newRequestReader(ctx, tx, condition, args...)
	if err != nil {
		return nil, err
	}
	requests := make([]Request, len(rows))
	for i, row := range rows {
		if requests[i], err = reader.request(row); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

func (s *Service) readRequest(ctx context.Context, tx *database.Tx, id int64) (Request, error) {
	exists, err := tx.HasChangeControl(ctx)
	var found []Request
	if err == nil && exists {
		found, err = s.readRequests(ctx, tx, "id = ?", id)
	}
	if err != nil {
		return Request{}, err
	}
	if len(found) == 0 {
		return Request{}, errNoRequest(id)
	}
	return found[0], nil
}

func insertRequest(ctx context.Context, tx *database.Tx, r Request) error {
	subject, err := json.Marshal(r.Subject)
	if err != nil {
		return err
	}
	const insert = "INSERT INTO transport_request (" + requestColumns + ")" +
		" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '', '', 0, 0)"
	return tx.Run(ctx, insert, r.ID, string(Pending), r.RequestedAt.UnixMilli(), r.RequestedBy, r.Reason, r.Ticket,
		r.Digest, r.CatalogHash, string(subject), r.LapsesAt.UnixMilli())
}

// storeEnding stores that a request is open no more. Once it has ended, its bundle goes.
func storeEnding(ctx context.Context, tx *database.Tx, r Request) error {
	subject, err := json.Marshal(r.Subject)
	if err != nil {
		return err
	}
	const update = "UPDATE transport_request SET state = ?, subject = ?, ended_at = ?, ended_by = ?, end_comment = ?," +
		" import_id = ?, replaced_by = ? WHERE id = ?"
	err = tx.Run(ctx, update,
		string(r.State), string(subject), r.EndedAt.UnixMilli(), r.EndedBy, r.Comment, r.ImportID, r.ReplacedBy, r.ID)
	if err != nil || !r.HasEnded() {
		return err
	}
	return tx.Run(ctx, "DELETE FROM transport_request_part WHERE request_id = ? AND name = ?", r.ID, string(BundlePart))
}

// Part names one of the bulky things that a request stores.
type Part string

// The parts.
const (
	// BundlePart is the file as it was uploaded.
	BundlePart Part = "bundle"
	// choicesPart is a choices file in JSON, with {ask: true} for each typed secret.
	choicesPart Part = "choices"
	// ReviewPart is the plan as an approver reads it, in a form that the front ends know.
	ReviewPart Part = "review"
	// ReplannedPart is the review of the plan that made the request void.
	ReplannedPart Part = "replanned"
)

func insertPart(ctx context.Context, tx *database.Tx, id int64, name Part, data []byte) error {
	const insert = "INSERT INTO transport_request_part (request_id, name, data) VALUES (?, ?, ?)"
	return tx.Run(ctx, insert, id, string(name), data)
}

func readPart(ctx context.Context, q database.Querier, id int64, name Part) ([]byte, error) {
	const query = "SELECT data FROM transport_request_part WHERE request_id = ? AND name = ?"
	data, found, err := database.One[[]byte](ctx, q, query, id, string(name))
	if err == nil && !found {
		err = errPartIsGone(id, name)
	}
	return data, err
}
