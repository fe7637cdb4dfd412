# Must happen: convert prints a plain pool, with a note at most. The chart takes any other word here as no mode.
githubConfigUrl: https://github.com/acme
githubConfigSecret: github
runnerScaleSetName: plain
maxRunners: 3
containerMode: {type: none}
