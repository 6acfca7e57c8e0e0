apiVersion: v2
name: shop
description: A chart whose values are in another repository
version: 1.0.0
