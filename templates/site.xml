<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>Any site: titles, links, images and documents</description>
  <page name="any">
    <links download="documents"/>
    <images download="true"/>
    <follow/>
  </page>
</template>
