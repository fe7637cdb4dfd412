package fakegithub

import (
	"strings"
	"time"
)

// Scope is where runners register: an enterprise, an organization, or an owner's repository.
type Scope struct{ Enterprise, Owner, Repository string }

// Org returns an organization's scope.
func Org(name string) Scope { return Scope{Owner: name} }

// Repo returns the scope of the repository "owner/name".
func Repo(fullName string) Scope {
	owner, name, _ := strings.Cut(fullName, "/")
	return Scope{Owner: owner, Repository: name}
}

// Enterprise returns an enterprise's scope.
func Enterprise(name string) Scope { return Scope{Enterprise: name} }

// String returns the path of the scope's web address.
func (sc Scope) String() string {
	switch {
	case sc.Enterprise != "":
		return "enterprises/" + sc.Enterprise
	case sc.Repository != "":
		return sc.Owner + "/" + sc.Repository
	}
	return sc.Owner
}

func (sc Scope) key() Scope {
	return Scope{strings.ToLower(sc.Enterprise), strings.ToLower(sc.Owner), strings.ToLower(sc.Repository)}
}

type account struct {
	id         int64
	login      string
	isUser     bool
	enterprise string
	repos      []*repository
}

type repository struct {
	id     int64
	owner  *account
	name   string
	public bool
	pushed time.Time
	runs   []*run // by id
	active []*run // by id
}

func (r *repository) fullName() string { return r.owner.login + "/" + r.name }

type scope struct {
	Scope
	groups        []*group
	listed        []*runner // by id; holds deleted runners while lists lag
	byName        map[string]*runner
	idle          map[string]*class
	sets          []*scaleSet
	registrations []time.Time // within Settings.RegistrationWindow
	forbidden     bool
}

// AddOrg creates an organization with the given repositories. Like every Add, it keeps what exists.
func (s *Server) AddOrg(name string, repositories ...string) {
	defer s.lock()()
	s.ensureScope(Org(name))
	for _, repo := range repositories {
		s.ensureRepo(name + "/" + repo)
	}
}

// AddUser creates a user with the given repositories. A user has no runners of their own.
func (s *Server) AddUser(name string, repositories ...string) {
	defer s.lock()()
	s.ensureAccount(name, true)
	for _, repo := range repositories {
		s.ensureRepo(name + "/" + repo)
	}
}

// AddRepo creates the repository "owner/name". An unknown owner becomes an organization.
func (s *Server) AddRepo(fullName string) {
	defer s.lock()()
	s.ensureRepo(fullName)
}

// SetPublic makes a repository public or private. Every repository starts private.
func (s *Server) SetPublic(fullName string, public bool) {
	defer s.lock()()
	s.ensureRepo(fullName).public = public
	s.routeQueuedJobs()
}

// SetForbidden makes a repository's runs and runners answer 403 to every token. Unlike a Fault, that spends quota.
func (s *Server) SetForbidden(fullName string, forbidden bool) {
	defer s.lock()()
	s.ensureScope(Repo(fullName)).forbidden = forbidden
}

// Push makes a repository the most recently pushed. Queueing a job does so too, unless it says NoPush.
func (s *Server) Push(fullName string) {
	defer s.lock()()
	s.ensureRepo(fullName).pushed = time.Now()
}

// AddEnterprise creates an enterprise, whose runners serve the given organizations.
func (s *Server) AddEnterprise(name string, orgs ...string) {
	defer s.lock()()
	s.ensureScope(Enterprise(name))
	for _, org := range orgs {
		s.ensureAccount(org, false).enterprise = name
	}
}

func (s *Server) ensureAccount(login string, isUser bool) *account {
	a := s.accounts[strings.ToLower(login)]
	if a == nil {
		a = &account{id: s.nextID(), login: login, isUser: isUser}
		s.accounts[strings.ToLower(login)] = a
		if !isUser {
			s.ensureScope(Org(login))
		}
	}
	return a
}

func (s *Server) ensureRepo(fullName string) *repository {
	sc := Repo(fullName)
	r := s.repos[strings.ToLower(fullName)]
	if r == nil {
		r = &repository{id: s.nextID(), owner: s.ensureAccount(sc.Owner, false), name: sc.Repository, pushed: time.Now()}
		s.repos[strings.ToLower(fullName)] = r
		r.owner.repos = append(r.owner.repos, r)
		s.ensureScope(sc)
	}
	return r
}

func (s *Server) ensureScope(in Scope) *scope {
	if sc := s.scopes[in.key()]; sc != nil {
		return sc
	}
	sc := &scope{Scope: in, groups: []*group{{GroupSpec{Name: "Default"}, defaultGroupID}}, byName: map[string]*runner{}, idle: map[string]*class{}}
	s.scopes[in.key()] = sc
	switch {
	case in.Repository != "":
		s.ensureRepo(in.String())
	case in.Owner != "":
		s.ensureAccount(in.Owner, false)
	}
	return sc
}

// scopesServing returns the scopes whose runners may take a repository's jobs, nearest first.
func (s *Server) scopesServing(r *repository) []*scope {
	var found []*scope
	for _, in := range []Scope{Repo(r.fullName()), Org(r.owner.login), Enterprise(r.owner.enterprise)} {
		if sc := s.scopes[in.key()]; sc != nil {
			found = append(found, sc)
		}
	}
	return found
}

func (sc *scope) serves(r *repository) bool {
	if sc.Enterprise != "" {
		return strings.EqualFold(sc.Enterprise, r.owner.enterprise)
	}
	return strings.EqualFold(sc.Owner, r.owner.login) && (sc.Repository == "" || strings.EqualFold(sc.Repository, r.name))
}
