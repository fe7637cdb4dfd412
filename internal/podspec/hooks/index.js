// The runner starts this in place of the container hooks. It adds to their template what depends on the job or on the
// image, and then runs them in the same process, so that signals and the exit code need no forwarding.
const fs = require('fs')
const path = require('path')
const { Readable } = require('stream')
const { text } = require('stream/consumers')

const env = process.env
const { script, ...template } = JSON.parse(fs.readFileSync(env.ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE, 'utf8'))

const hooks = script.hooks.find(file => fs.existsSync(file))
if (!hooks) {
  console.log(`::error::The runner's image has no container hooks at ${script.hooks.join(' or ')}. ` +
    "Use GitHub's image, or set ACTIONS_RUNNER_CONTAINER_HOOKS in the pool's podTemplateSpec.")
  process.exit(1)
}
// This image is not laid out as GitHub's, so the hooks must take Node.js from their default image.
if (hooks !== script.hooks[0]) delete env.ACTIONS_RUNNER_IMAGE

function fitTo({ container, services }) {
  const { spec } = template
  // The template's pull secrets would replace the one that the hooks make of the job's credentials.
  if (container?.registry && script.pullSecretsYield) delete spec.imagePullSecrets
  for (const { image } of services ?? []) {
    // The hooks name a service's container after its image.
    const name = '$' + image.split('/').pop().split(':')[0]
    const own = spec.containers.find(c => c.name === name)
    spec.containers = [...spec.containers.filter(c => c !== own), { name, ...script.service, ...own }]
  }
  env.ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE = path.join(env.RUNNER_TEMP, 'hook-template.json')
  fs.writeFileSync(env.ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE, JSON.stringify(template))
}

// The setup may have left this to us, and an earlier job may have emptied the work folder.
function shareCA() {
  const copy = path.join(env.RUNNER_TEMP, '..', '_runner_ca', path.basename(script.caBundle))
  fs.mkdirSync(path.dirname(copy), { recursive: true })
  if (!fs.existsSync(copy)) fs.copyFileSync(script.caBundle, copy)
}

text(process.stdin).then(input => {
  const { command, args } = JSON.parse(input)
  if (command === 'prepare_job') fitTo(args)
  if (script.caBundle && command !== 'cleanup_job') shareCA()
  Object.defineProperty(process, 'stdin', { value: Readable.from([Buffer.from(input)]) })
  return import(hooks)
})
