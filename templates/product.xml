<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>A shop page's product: name, price, availability, codes and variants</description>
  <revisit max="1d"/>

  <!-- from="product" is the page's own product, found in its structured data and its text. -->
  <page name="product">
    <record name="products">
      <field name="name" from="product" json="name" required="true"/>
      <field name="price" from="product" json="price" type="price"/>
      <field name="currency" from="product" json="currency"/>
      <field name="availability" from="product" json="availability"/>
      <field name="sku" from="product" json="sku"/>
      <field name="list_price" from="product" json="list_price" type="price"/>
      <field name="brand" from="product" json="brand"/>
      <field name="gtin" from="product" json="gtin"/>
      <field name="image" from="product" json="image" type="url"/>
    </record>

    <!-- One row for each size, colour or seller. A field with no locator takes the value of its name. -->
    <record name="variants" from="product" json="variants" key="page_url id" required="false">
      <field name="id"/>
      <field name="name"/>
      <field name="price" type="price"/>
      <field name="list_price" type="price"/>
      <field name="currency"/>
      <field name="availability"/>
      <field name="sku"/>
      <field name="gtin"/>
    </record>
  </page>

  <example file="samples/product/kettle.html" url="https://shop.example/kettle">
    <expect field="name">南部鉄瓶 1.2L</expect>
    <expect field="price">12800</expect>
    <expect field="currency">JPY</expect>
    <expect field="availability">InStock</expect>
    <expect field="sku">K-120</expect>
  </example>
</template>
