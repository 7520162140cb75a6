# Small changes to the reference operator's rules and defaults, for `make bench-diff`. Those of one batch are built
# together. A seed is found if a difference of its kind matches `shows`, which no other seed of the batch could cause.
- - {name: another default, file: webhooks/default.go, old: 'policy := "IfNotPresent"', new: 'policy := "Never"', change: mutated differently, shows: 'pullPolicy.*Never'}
  - {name: a higher bound beside another field, file: validation/dra.go, old: '*spec.Replicas > 1', new: '*spec.Replicas > 2', change: newly accepted, shows: several replicas}
  - {name: a higher bound on a list, file: validation/cache.go, old: 'len(model.Profiles) > 1', new: 'len(model.Profiles) > 2', change: newly accepted, shows: must stand alone}
  - {name: less than for at most, file: validation/storage.go, old: 'limit.Sign() <= 0', new: 'limit.Sign() < 0', change: newly accepted, shows: sharedMemorySizeLimit}
  - {name: a dropped rule, file: validation/service.go, old: 'spec.Image.Tag == ""', new: 'false', change: newly accepted, shows: image\.tag}
  - {name: a dropped choice, file: validation/storage.go, old: ', "ReadWriteOncePod"}', new: '}', change: newly denied, shows: volumeAccessMode}
  - name: a new bound
    file: validation/service.go
    old: 'if spec.InferencePlatform == "kserve" {'
    new: 'if spec.Replicas != nil && *spec.Replicas > 8 { errs = append(errs, field.Forbidden(path.Child("replicas"), "too many")) }; if spec.InferencePlatform == "kserve" {'
    change: newly denied
    shows: 'replicas: 9\b.*too many'
  - {name: and for or, file: validation/service.go, old: 'Ingress != nil || expose', new: 'Ingress != nil && expose', change: newly accepted, shows: hostDomainName}
  - {name: a dropped rule on updates, file: validation/service.go, old: 'spec.MultiNode, old.MultiNode', new: 'spec.MultiNode, spec.MultiNode', change: newly accepted, shows: 'UPDATE.*multiNode: Forbidden'}
  - {name: a dropped exclusion, file: validation/cache.go, old: 'model.LoRA != nil', new: 'false', change: newly accepted, shows: 'lora: Forbidden'}

- - {name: another value for a default, file: webhooks/default.go, old: '== "latest"', new: '== "nightly"', change: mutated differently, shows: pullPolicy}
  - {name: a higher count, file: validation/storage.go, old: 'sources > 1', new: 'sources > 2', change: newly accepted, shows: several sources}
  - {name: a dropped exception, file: validation/storage.go, old: '!on(pvc.Create) && pvc.Name', new: 'pvc.Name', change: newly denied, shows: needed unless create}
  - {name: off by one, file: validation/dra.go, old: 'device.Count == 0', new: 'device.Count <= 1', change: newly denied, shows: 'count: Invalid'}
  - {name: a dropped value, file: validation/cache.go, old: '"latency", "throughput"', new: '"latency"', change: newly denied, shows: 'qosProfile: Unsupported'}
  - {name: a dropped prefix, file: validation/cache.go, old: ' && !strings.HasPrefix(url, "https://")', new: '', change: newly denied, shows: must begin with}
  - {name: a dropped condition, file: validation/service.go, old: 'gateway.GRPCRoutesEnabled && ', new: '', change: newly denied, shows: grpcPort}
  - {name: set for true, file: validation/service.go, old: 'on(spec.Metrics.Enabled) && reflect', new: 'spec.Metrics.Enabled != nil && reflect', change: newly denied, shows: 'serviceMonitor: Required'}
  - {name: less that is immutable, file: validation/cache.go, old: 'cache.Spec, old.Spec', new: 'cache.Spec.Storage, old.Spec.Storage', change: newly accepted, shows: make a new NIMCache}
  - {name: a new bound on a text, file: validation/cache.go, old: 'ngc.AuthSecret == ""', new: 'ngc.AuthSecret == "" || len(ngc.AuthSecret) > 40', change: newly denied, shows: 'authSecret: Required'}
