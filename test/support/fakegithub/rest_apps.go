package fakegithub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// withApp checks an App's JWT against GitHub's clock.
func (s *Server) withApp(handle func(c *call, appID int64) reply) func(*call) reply {
	return func(c *call) reply {
		s.setDate(c)
		var appID int64
		claims := jwt.MapClaims{}
		parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
		_, err := parser.ParseWithClaims(c.entry.Credential, claims, func(*jwt.Token) (any, error) {
			if a := s.apps[fmt.Sprint(claims["iss"])]; a != nil {
				appID = a.id
				return a.key, nil
			}
			return nil, errors.New("unknown App")
		})
		now := s.onClock(time.Now()).Unix()
		switch {
		case err != nil:
			return failure(http.StatusUnauthorized, "A JSON web token could not be decoded")
		case !claims.VerifyIssuedAt(now, true):
			return failure(http.StatusUnauthorized, "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued")
		case !claims.VerifyExpiresAt(now, true):
			return failure(http.StatusUnauthorized, "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
		case claims.VerifyExpiresAt(now+600, true):
			return failure(http.StatusUnauthorized, "'Expiration time' claim ('exp') is too far in the future")
		}
		return handle(c, appID)
	}
}

func (s *Server) getInstallation(c *call, appID int64) reply {
	wanted := Scope{Owner: cmp.Or(c.PathValue("owner"), c.PathValue("user")), Repository: c.PathValue("repo")}
	in := s.installationOn(appID, wanted.Owner)
	if in == nil || !in.covers(wanted) || c.PathValue("user") == "" && s.scopes[wanted.key()] == nil {
		return notFound()
	}
	owner := s.accounts[strings.ToLower(in.Owner)]
	self := fmt.Sprintf("%s/app/installations/%d", s.APIURL, in.id)
	return reply{http.StatusOK, object{
		"id": in.id, "app_id": appID, "app_slug": "runners", "account": s.accountJSON(owner),
		"target_id": owner.id, "target_type": owner.kind(), "repository_selection": in.selection(),
		"access_tokens_url": self + "/access_tokens", "repositories_url": s.APIURL + "/installation/repositories",
		"html_url": self, "events": []string{}, "permissions": in.permissionsJSON(), "single_file_name": nil,
		"created_at": longAgo, "updated_at": longAgo, "suspended_by": nil, "suspended_at": nil,
	}}
}

func (s *Server) createInstallationToken(c *call, appID int64) reply {
	in := s.installations[c.id("id")]
	if in == nil || in.AppID != appID {
		return notFound()
	}
	if in.Suspended {
		return suspended()
	}
	t := &token{installation: in, expires: time.Now().Add(s.settings.InstallationTokenTTL)}
	if s.settings.TokensKeepGrants {
		t.atIssue = &token{installation: new(*in)}
	}
	t.Value = s.newSecret("ghs_" + strings.Repeat("x", s.random.IntN(40))) // the length varies
	s.tokens[t.Value] = t
	return reply{http.StatusCreated, object{
		"token": t.Value, "expires_at": s.stamp(t.expires),
		"permissions": in.permissionsJSON(), "repository_selection": in.selection(),
	}}
}

func (in *installation) selection() string {
	if len(in.Repositories) > 0 {
		return "selected"
	}
	return "all"
}

func (in *installation) permissionsJSON() map[Permission]string {
	out := map[Permission]string{Metadata: "read"}
	for _, p := range in.Permissions {
		switch p {
		case RepoRunners, OrgRunners:
			out[p] = "write"
		case ReadActions:
			out[p] = cmp.Or(out[p], "read")
		case WriteActions:
			out[ReadActions] = "write"
		}
	}
	return out
}
