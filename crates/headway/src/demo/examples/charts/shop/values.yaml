image: registry.example/shop:1.0
replicas: 1
