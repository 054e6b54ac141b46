package sqlserver

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/fault"
)

func TestAnAddressMeansWhatItDoesToMicrosoftsDrivers(t *testing.T) {
	const inClear, checked, unchecked = "encryption 0, any certificate", "encryption 1", "encryption 1, any certificate"
	for _, address := range []struct{ dsn, want string }{
		{`sqlserver://t:p%2F;w@db:1434?database=d&encrypt=true`, `db::1434 d t p/;w ` + checked},
		{`sqlserver://PLANT%5Ct:p@db/SCADA?Database=d`, `db:SCADA:0 d PLANT\t p ` + inClear},
		{`sqlserver://t:p@db:1500/SCADA?database=d&Encrypt=yes&TrustServerCertificate=1`,
			`db::1500 d t p ` + unchecked},
		{`sqlserver://t:p@[::1]?connection+timeout=5&Pooling=no&Initial+Catalog=d`, `::1::0 d t p ` + inClear},
		{`sqlserver://t:p@db?database=d&encrypt=true&protocol=tcp&timeout=30s`, `db::0 d t p ` + checked},
		{`sqlserver://t:p@db?driver=ODBC+Driver+18+for+SQL+Server`, `db::0  t p ` + checked},

		{`Server=db;UID=t;PWD=secret`, `db::0  t secret ` + inClear},
		{`Data Source=tcp:db,1433; Initial Catalog=d; User ID=t; Password=a b; Encrypt=True;`,
			`db::1433 d t a b ` + checked},
		{`Server=.\SQLEXPRESS;User Id=t;Password="a;""b";MultipleActiveResultSets=True`,
			`localhost:SQLEXPRESS:0  t a;"b ` + inClear},
		{`Server=db\SCADA,1500;User=t;Password='a;''b=c';Encrypt=False`, `db::1500  t a;'b=c ` + inClear},
		{`Driver={ODBC Driver 18 for SQL Server};Server=db;Uid=t;Pwd={a;}}b{}`, `db::0  t a;}b{ ` + checked},
		{`odbc:Driver={ODBC Driver 17 for SQL Server};Server=db;Uid=t;Pwd=a://b`, `db::0  t a://b ` + inClear},
		{`Provider=MSOLEDBSQL;Server=db;UID=t;PWD=;Encrypt=Mandatory;Trust Server Certificate=yes`,
			`db::0  t  ` + unchecked},
		{`Server=db;Trusted_Connection=yes;UID=PLANT\t;PWD=p`, `db::0  PLANT\t p ` + inClear},
	} {
		dsn, want := address.dsn, address.want
		c, err := parseAddress(dsn)
		if err != nil {
			t.Errorf("%s: %v", dsn, err)
			continue
		}
		got := fmt.Sprintf("%s:%s:%d %s %s %s encryption %d",
			c.Host, c.Instance, c.Port, c.Database, c.User, c.Password, c.Encryption)
		if c.TLSConfig.InsecureSkipVerify {
			got += ", any certificate"
		}
		if got != want || c.ConnTimeout != 0 {
			t.Errorf("%s:\n got %s (timeout %v)\nwant %s", dsn, got, c.ConnTimeout, want)
		}
	}
}

func TestAnAddressIsRefusedForItsOwnFaultAndNeverQuoted(t *testing.T) {
	for dsn, want := range map[string]string{
		`sqlserver://t:hunter2@db?database=d;encrypt=true`:             "separated by a semicolon",
		`sqlserver://t:hunter2@db;database=d;encrypt=true`:             "follow a semicolon",
		`sqlserver://db:1433;user=t;password=hunter2`:                  "follow a semicolon",
		`sqlserver://t:hunter2@db/SCADA;encrypt=true`:                  "follow a semicolon",
		`sqlserver://t:hunter2@db?database=50%&encrypt=true`:           "not percent-encoded",
		`sqlserver://t:hunter2@db?database=a#b&encrypt=true`:           "not percent-encoded",
		`sqlserver://t:hunter2/x@db`:                                   "user or password has a character",
		`sqlserver://t:a@hunter2/x@db`:                                 "user or password has a character",
		`sqlserver://PLANT\t:hunter2@db`:                               "user or password has a character",
		`sqlserver://t:hunter2@db\SCADA`:                               "named instance like",
		`sqlserver://t:hunter2@db?encrpyt=true`:                        "a setting of an unknown name",
		`sqlserver://t:hunter2@db?encrypt=true&databse=d`:              "a setting of an unknown name",
		`sqlserver://t:hunter2@db:1433/scada`:                          "and not a database",
		`sqlserver://t:hunter2@db:port`:                                "host or port",
		`sqlserver://t:hunter2@db:99999`:                               "port is no number",
		`sqlserver://t:hunter2@db?encrypt=strict`:                      "TDS 8",
		`sqlserver://t:hunter2@db?encrypt=ture`:                        "encrypt is neither",
		`sqlserver://t:hunter2@db?encrypt=true&Encrypt=false`:          "twice",
		`sqlserver://t:hunter2@db?certificate=/no/such.pem`:            "certificate's file cannot be read",
		`sqlserver://t:hunter2@db?encrypt=true&certificate=address.go`: "no certificate in PEM",
		`Server=db;PWD=a;hunter2`:                                      "setting number 3 is not like",
		`Server=db;PWD=a;hunter2=b`:                                    "setting number 3 has a name",
		`Server=db;PWD={hunter2`:                                       "setting number 2 is not like",
		`Server=db;PWD=hunter2;Encrpyt=true`:                           "setting number 3 has a name",
		`UID=t;PWD=hunter2`:                                            "names no SQL Server",
		`DSN=scada;PWD=hunter2`:                                        "ODBC data source",
		`Server=(localdb)\x;PWD=hunter2`:                               "TCP alone",
		`Server=db:1433;PWD=hunter2`:                                   "comma before the port",
		`Server=db;PWD=hunter2;Authentication=ActiveDirectoryPassword`: "Entra",
	} {
		_, err := parseAddress(dsn)
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", dsn, err, want)
		}
	}
}
